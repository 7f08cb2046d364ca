package lint

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/diag"
)

// keyList has the sorted keys that any supported release reads, one on a line.
// `make keys` writes it from their jars.
//
//go:embed keys.txt
var keyList string

var realKeys = sync.OnceValue(func() []string { return strings.Split(strings.TrimSpace(keyList), "\n") })

// foldedKeys are realKeys without case and punctuation.
var foldedKeys = sync.OnceValue(func() []string { return strings.Split(fold(strings.TrimSpace(keyList)), "\n") })

func fold(text string) string {
	folded := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if c != '.' && c != '-' && c != '_' {
			folded = append(folded, c)
		}
	}
	return string(folded)
}

// openEnded are the parts of keys after which users choose the names.
var openEnded = []string{
	"spark.hadoop.", "spark.hive.", "spark.ssl.", "spark.metrics.conf.", "spark.sql.catalog.", "spark.app.", "Env.",
	".label.", ".annotation.", ".selector.", ".volumes.", ".secrets.", ".secretKeyRef.", ".resource.", ".param.", ".params.",
}

// maxUnknown bounds the search in a file of keys that are the job's own.
const maxUnknown = 200

func (f *finder) misspeltKeys() {
	unknown := 0
	for _, key := range slices.Sorted(maps.Keys(f.Conf)) {
		if _, known := slices.BinarySearch(realKeys(), key); known || slices.ContainsFunc(openEnded, func(part string) bool { return strings.Contains(key, part) }) {
			continue
		}
		if unknown++; unknown > maxUnknown {
			break
		}
		if meant := nearestKey(key); meant != "" {
			f.hint("Spark does not read %s (%s): did you mean %s?", key, f.Conf[key].Origin, meant)
		}
	}
	for key, value := range f.Firesteel.Keys {
		if slices.Contains(args.FiresteelKeys(), key) {
			continue
		}
		if meant := diag.Nearest(key, args.FiresteelKeys()); meant != "" {
			f.hint("Firesteel does not read spark.firesteel.%s (%s): did you mean spark.firesteel.%s?", key, value.Origin, meant)
		} else {
			f.hint("Firesteel does not read spark.firesteel.%s (%s): its keys are %s", key, value.Origin, strings.Join(args.FiresteelKeys(), ", "))
		}
	}
}

// nearestKey returns the real key that differs from key in case, punctuation or
// a letter, or in two letters if it is long.
func nearestKey(key string) (nearest string) {
	folded, limit := fold(key), 1
	if len(folded) >= 18 {
		limit = 2
	} else if len(folded) < 11 {
		limit = 0
	}
	for i, candidate := range foldedKeys() {
		if len(candidate) > len(folded)+limit || len(folded) > len(candidate)+limit {
			continue
		}
		// Most candidates differ all along, which is quicker to see than the distance.
		const longestSlip = 10
		if a, b := differingParts(folded, candidate); len(a) <= longestSlip {
			if distance := levenshtein.ComputeDistance(a, b); distance <= limit {
				nearest, limit = realKeys()[i], distance-1
			}
		}
	}
	return nearest
}

func differingParts(a, b string) (string, string) {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}
