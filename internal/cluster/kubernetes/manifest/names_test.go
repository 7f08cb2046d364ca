package manifest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestAnyNameGivesValidNames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("aZ09-_. \t/é数\x00")
	for range 2000 {
		name := make([]rune, random.IntN(100))
		for i := range name {
			name[i] = alphabet[random.IntN(len(alphabet))]
		}
		prefix := resourcePrefix(string(name), uniqueID())
		problems := slices.Concat(validation.IsValidLabelValue(appNameLabel(string(name))),
			validation.IsDNS1123Subdomain(prefix), validation.IsDNS1035Label(prefix[:1]))
		if len(problems) > 0 {
			t.Fatalf("%q: %v", string(name), problems)
		}
	}
}

func TestVariablesFollowThoseTheyUse(t *testing.T) {
	got := inOrderOfUse(map[string]string{"A": "$(Z):$(HOME)", "B": "$(B)", "C": "$(D)", "D": "$(C) $(", "Y": "", "Z": "$(Y)"})
	if want := []string{"Y", "Z", "A", "B", "D", "C"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
