package launch

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// TestSyntax gives random text to our parsers and to the JVM's.
func TestSyntax(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	quoting := []string{"a", "é", " ", " ", "\t", "\n", "\u00a0", "'", `"`, `\`, "-D"}
	parsers := map[string]struct {
		pieces []string
		parse  func(string) (answer, error)
	}{
		"properties": {
			[]string{"k", "v", "é", " ", "\t", "\f", "=", ":", "#", "!", "\n", "\r\n", "\r", `\`, `\\`, `\t`, `\u00e9`, `\uD83D\uDE00`, `\u12`, "${k}"},
			func(text string) (answer, error) {
				entries, err := javaprops.Parse(text)
				conf := map[string]string{}
				for _, entry := range entries {
					conf[entry.Key] = entry.Value
				}
				return answer{Conf: conf}, err
			},
		},
		"uri": {
			[]string{"a", "b.jar", "/", "/", "//", ":", "file:", "hdfs://h:1", "#", "?", "%", "%20", " ", "é", "[", "*", "..", "@", "+"},
			func(text string) (answer, error) { return answer{Args: []string{uri.Resolve(dir, text).String()}}, nil },
		},
		"splitCommand": {quoting, func(text string) (answer, error) { return answer{Args: sparkconf.SplitCommand(text)}, nil }},
		"splitOptions": {quoting, func(text string) (answer, error) {
			words, err := sparkconf.SplitOptions(text)
			return answer{Args: words}, err
		}},
	}
	var questions []question
	for kind, parser := range parsers {
		random := rand.New(rand.NewPCG(3, 5))
		for range 3000 {
			var text strings.Builder
			for range 1 + random.IntN(len(parser.pieces)) {
				text.WriteString(parser.pieces[random.IntN(len(parser.pieces))])
			}
			questions = append(questions, question{Kind: kind, Text: text.String()})
			if kind == "properties" { // What we write must read back the same.
				written := javaprops.Format(map[string]string{text.String(): text.String()})
				questions = append(questions, question{Kind: kind, Text: string(written), Argv: []string{text.String()}})
			}
		}
	}
	for i, want := range ask(t, lab.Newest(), dir, questions) {
		q := questions[i]
		got, err := parsers[q.Kind].parse(q.Text)
		// Java makes an empty key of a lone backslash at the end. Spark drops that key.
		if strings.HasSuffix(strings.TrimRight(q.Text, "\r\n"), `\`) {
			delete(want.Conf, "")
			delete(got.Conf, "")
		}
		if len(q.Argv) == 1 && !cmp.Equal(want.Conf, map[string]string{q.Argv[0]: q.Argv[0]}) {
			t.Errorf("we write %q as %q, which Java reads as %q", q.Argv[0], q.Text, want.Conf)
		}
		if (err != nil) != (want.Error != nil) || err == nil && !cmp.Equal(want, got, cmpopts.EquateEmpty()) {
			t.Errorf("%s %q: stock %q %q (fails: %t), ours %q %q (%v)", q.Kind, q.Text, want.Args, want.Conf, want.Error != nil, got.Args, got.Conf, err)
		}
	}
}
