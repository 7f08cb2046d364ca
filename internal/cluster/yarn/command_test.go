package yarn

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
)

// launch does to a command what the NodeManager does, and returns the words that the program gets.
func launch(t *testing.T, words []string) []string {
	t.Helper()
	line := `printf '%s\0' ` + strings.Join(words, " ")
	for _, pair := range [][2]string{{"<LOG_DIR>", "/logs"}, {"<CPS>", ":"}, {"<ADD_OPENS>", ""}, {"{{", "$"}, {"}}", ""}} {
		line = strings.ReplaceAll(line, pair[0], pair[1])
	}
	cmd := exec.Command(lab.Need(t, "bash", "install bash"))
	cmd.Stdin, cmd.Dir = strings.NewReader(`exec "$BASH" -c "`+line+`"`), t.TempDir()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, line)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

func TestQuotedTextArrivesUnchanged(t *testing.T) {
	pieces := append(strings.Split("a\\\\'\"`$(){}{}<>#~*?!&;| \t\né", ""), "<LOG_DIR>", "<CPS>", "<ADD_OPENS>", "{{HOME}}", "$HOME")
	random := rand.New(rand.NewPCG(1, 2))
	for name, quote := range map[string]func(string) string{"exactly": quoteExactly, "if needed": quoteIfNeeded} {
		var texts, words []string
		for range 1000 {
			var text string
			for range 1 + random.IntN(8) {
				text += pieces[random.IntN(len(pieces))]
			}
			texts, words = append(texts, text), append(words, quote(text))
		}
		got := launch(t, words)
		if len(got) != len(texts) {
			t.Fatalf("%s: %d words arrived as %d", name, len(texts), len(got))
		}
		for i, text := range texts {
			if got[i] != text {
				t.Errorf("%s: %q arrived as %q", name, text, got[i])
			}
		}
	}
}

func TestOptionsKeepTheirPlaceholders(t *testing.T) {
	got := launch(t, []string{quoteOption("-Xloggc:<LOG_DIR>/gc.log"), quoteOption(`-Da=it's "$b"`)})
	if want := []string{"-Xloggc:/logs/gc.log", `-Da=it's "$b"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
