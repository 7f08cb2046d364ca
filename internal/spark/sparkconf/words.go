package sparkconf

import (
	"fmt"
	"strings"
	"unicode"
)

// Spark has two grammars for a string of Java options. In both, quotes group
// words and a backslash escapes within double quotes.

// SplitCommand splits Java options as Spark's cluster clients do: a backslash
// outside quotes is an ordinary character, and an open quote runs to the end.
func SplitCommand(text string) []string {
	words, _ := split(text, false)
	return words
}

// SplitOptions splits Java options as Spark's launcher does: a backslash
// outside quotes escapes, and an open quote is an error.
func SplitOptions(text string) ([]string, error) {
	words, closed := split(text, true)
	if !closed {
		return nil, fmt.Errorf("Invalid option string: %s", text)
	}
	return words, nil
}

func split(text string, bareEscapes bool) (words []string, closed bool) {
	var word strings.Builder
	var quote rune
	inWord, escaped := false, false
	for _, r := range text {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && (quote == '"' || quote == 0 && bareEscapes):
			escaped, inWord = true, true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, inWord = r, true
		case quote == 0 && isJavaSpace(r):
			if inWord {
				words = append(words, word.String())
				word.Reset()
				inWord = false
			}
		default:
			word.WriteRune(r)
			inWord = true
		}
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, quote == 0 && !escaped
}

// isJavaSpace is Character.isWhitespace, to which no-break spaces are not spaces.
func isJavaSpace(r rune) bool {
	return r >= 0x1c && r <= 0x1f || unicode.IsSpace(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)
}
