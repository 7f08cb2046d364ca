package sparkconf

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"1": 1, " 2G ": 2048, "3gb": 3072, "1GiB": 1024, "2047k": 1, "1t": 1 << 20, "0": 0,
		"": -1, "g": -1, "1.5g": -1, "-1g": -1, "1 g": -1, "1x": -1, "8192p": -1, "99999999999999999999": -1,
	} {
		if got, err := ParseSize(text, MiB); err == nil && got != want || err != nil && want != -1 {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"3": 3 * time.Second, "5MIN": 5 * time.Minute, "2m": 2 * time.Minute, "-1": -time.Second, "7us": 7 * time.Microsecond, "1d": 24 * time.Hour,
		"9999999999s": longest,
	} {
		if got, err := ParseDuration(text, time.Second); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-", "1.5s", "1h30m", "1w"} {
		if got, err := ParseDuration(text, time.Second); err == nil {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}

func TestPatterns(t *testing.T) {
	const known Patterns = "queue\n\tlabel.*"
	got := known.Unlisted("p.", map[string]string{"p.queue": "", "p.queues": "", "p.label.a": "", "p.label": "", "other": ""})
	if want := []string{"p.label", "p.queues"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGrammarsDiffer(t *testing.T) {
	const text = `a\ b 'c\' "open`
	if got, want := SplitCommand(text), []string{`a\`, "b", `c\`, "open"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, err := SplitOptions(text + `"`); err != nil || !slices.Equal(got, []string{"a b", `c\`, "open"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := SplitOptions(text); err == nil {
		t.Error("an open quote is accepted")
	}
}

func TestQuotedWordsComeBack(t *testing.T) {
	pieces := []string{"a", " ", "\t", "\n", `"`, "'", `\`, "é", "\u00a0", "$", "😀"}
	random, escaper := rand.New(rand.NewPCG(5, 6)), strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for range 2000 {
		words, text := make([]string, 1+random.IntN(3)), ""
		for i := range words {
			for range random.IntN(5) {
				words[i] += pieces[random.IntN(len(pieces))]
			}
			text += `"` + escaper.Replace(words[i]) + `" `
		}
		options, err := SplitOptions(text)
		if command := SplitCommand(text); err != nil || !slices.Equal(options, words) || !slices.Equal(command, words) {
			t.Fatalf("%q: got %q, %v and %q; want %q", text, options, err, command, words)
		}
	}
}
