package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/launcher"
)

// commandWords puts the variables that a command adds in front of it, as env takes them.
func commandWords(a *args.Arguments, command *launcher.Command) []string {
	var added []string
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		if old, ok := a.Host.Vars[name]; !ok || old != command.Env[name] {
			added = append(added, name+"="+command.Env[name])
		}
	}
	if added == nil {
		return command.Args
	}
	return slices.Concat([]string{"env"}, added, command.Args)
}

// commandWidth is where a command is wrapped, if its words allow.
const commandWidth = 100

// shellCommand returns words as a command that can be pasted into a shell. An
// option stays on the line of its value.
func shellCommand(words []string) string {
	var text strings.Builder
	for width := 0; len(words) > 0; {
		part := shellQuote(words[0])
		takesValue := (words[0] == "-cp" || strings.HasPrefix(words[0], "--")) && !strings.Contains(words[0], "=")
		if words = words[1:]; takesValue && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
			part, words = part+" "+shellQuote(words[0]), words[1:]
		}
		switch {
		case width == 0:
		case width+len(part)+len("  \\") > commandWidth || part == launcher.SubmitClass:
			text.WriteString(" \\\n  ")
			width = 2
		default:
			text.WriteString(" ")
			width++
		}
		text.WriteString(part)
		width += len(part)
	}
	return text.String()
}

func shellQuote(word string) string {
	if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%") != "" {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return word
}
