package diag

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the first of the candidates that are closest to word, if it
// is close enough to be what was meant, and else "". Case is ignored.
func Nearest(word string, candidates []string) string {
	nearest, limit := "", min(2, len(word)/4)
	for _, candidate := range candidates {
		if len(candidate) > len(word)+limit || len(word) > len(candidate)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance <= limit {
			nearest, limit = candidate, distance-1
		}
	}
	return nearest
}
