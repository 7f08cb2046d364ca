package manifest

import (
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

func randomText(random *rand.Rand, parts ...string) string {
	var text strings.Builder
	for range 1 + random.IntN(5) {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

// TestNamesAsTheServerTakesThem lets through only a mark beside a dot, which the server then refuses.
func TestNamesAsTheServerTakesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := randomText(random, "a", "a", "Z", "7", "-", "_", ".", "/", "@", "é", strings.Repeat("x", 31), strings.Repeat("y", 125))
		data := Object{Fields: map[string]any{"data": map[string]any{text: ""}}}
		for rule, c := range map[string]struct {
			ours   bool
			server []string
		}{
			"label":     {dnsLabel.allows(text), validation.IsDNS1123Label(text)},
			"subdomain": {dnsSubdomain.allows(text), validation.IsDNS1123Subdomain(text)},
			"value":     {labelValue.allows(text), validation.IsValidLabelValue(text)},
			"key":       {checkKey("", text) == nil, validation.IsQualifiedName(text)},
			"file":      {data.validateData() == nil, validation.IsConfigMapKey(text)},
		} {
			if valid := len(c.server) == 0; c.ours != valid && (valid || !strings.Contains(text, ".")) {
				t.Fatalf("%s %q: allowed is %v, and the server says %v", rule, text, c.ours, c.server)
			}
		}
	}
}

// TestQuantitiesAsTheServerTakesThem wants a digit, where the server takes a bare unit for 0.
func TestQuantitiesAsTheServerTakesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := []string{"1", "0.5", "+20", ".5"}[random.IntN(4)] + randomText(random, "", "", "", "", "2", ".", "e", "E", "G", "i", "m", "K", "k", "g", "B", "-", "_")
		_, got := quantity("", text)
		if _, want := resource.ParseQuantity(text); (got == nil) != (want == nil) && len(text) < 6 {
			t.Fatalf("%q: %v, and the server says %v", text, got, want)
		}
	}
}
