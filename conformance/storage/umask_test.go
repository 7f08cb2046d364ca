package storage_test

import (
	"io/fs"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/firesteel-spark/firesteel/internal/lab"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// A umask that we take has stock's meaning. Any other is left to stock.
func TestUmasks(t *testing.T) {
	t.Parallel()
	usual := []string{"022", "077", "0027", "000", "u=rwx,g=rx,o=", "u=rwx,g=rwx,o=rx", "a=rx,u=rwx", "ug=rwx, o=", "=rwx,o-w", "u+rwx,u+r"}
	texts := append([]string{"22", "7", "1022", "00022", "+022", "888", "u=rwX", "u=rwx,", "u", "u=g"}, usual...)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 60 {
		var clauses []string
		for range 1 + random.IntN(3) {
			clauses = append(clauses, pick("", "u", "g", "o", "a", "go")+pick("=", "+", "-")+pick("", "r", "rx", "wr", "rwx"))
		}
		texts = append(texts, strings.Join(clauses, ","))
	}
	var questions []question
	for _, text := range texts {
		questions = append(questions, question{Kind: "umask", Conf: settings{"spark.hadoop.fs.permissions.umask-mode": text}})
	}
	for i, stock := range ask(t, lab.Newest(), "", nil, questions) {
		files, dir := connect(t, nil, questions[i].Conf), storage.ParsePath("new")
		if err := files.MkdirAll(t.Context(), dir, fs.ModePerm); err != nil {
			if wantRefusal(t, err, "umask-mode"); i >= len(texts)-60-len(usual) {
				t.Errorf("%s is refused", texts[i])
			}
			continue
		}
		mask := fs.ModePerm &^ must(files.Stat(t.Context(), dir))(t).Mode
		if got := strconv.FormatUint(uint64(mask), 8); stock.Error != "" || got != stock.Args[0] {
			t.Errorf("%s is %s, and for stock %s%s", texts[i], got, stock.Args, stock.Error)
		}
		check(t, files.Chmod(t.Context(), dir, 0o700))
	}
}
