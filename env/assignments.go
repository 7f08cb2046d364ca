package env

import (
	"maps"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// Most spark-env.sh files hold only comments and assignments. Reading those here
// saves starting bash, which takes about as long as all the rest of a launch.
// Anything that is not plainly an assignment leaves the whole file to bash.

// shellVariables are those that bash sets, guards or acts on.
const shellVariables sparkconf.Patterns = `_* BASH* COMP_* COMPREPLY DIRSTACK EPOCH* EUID FUNC* GROUPS HIST* IFS LINENO MAIL* OLDPWD OPTARG OPTERR OPTIND
PIPESTATUS POSIX* PPID PS0 PS1 PS2 PS3 PS4 PWD RANDOM SECONDS SHELLOPTS SHLVL SRANDOM UID`

const (
	nameChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	// plainChars need no quotes in the value of an assignment.
	plainChars = nameChars + "%+,-./:=@"
	// maxVariableSize is Linux's limit on one NAME=value entry.
	maxVariableSize = 128<<10 - 1
)

// applyAssignments returns the variables after a script that only assigns to
// some, or false if the script needs bash.
func applyAssignments(script string, before Vars) (Vars, bool) {
	// These change how bash reads every script.
	if before["BASH_ENV"]+before["SHELLOPTS"]+before["BASHOPTS"] != "" || strings.ContainsRune(script, 0) {
		return nil, false
	}
	vars, size := maps.Clone(before), 0
	for line := range strings.SplitSeq(script, "\n") {
		if line = strings.TrimLeft(line, " \t"); line == "" || line[0] == '#' {
			continue
		}
		name, rest, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		if !ok || !isOrdinaryName(name) {
			return nil, false
		}
		value, ok := readValue(rest, vars)
		if size += len(name) + len("=") + len(value); !ok || size > maxVariableSize {
			return nil, false
		}
		vars[name] = value
	}
	return vars, true
}

func isOrdinaryName(name string) bool {
	return name != "" && name[0] > '9' && strings.Trim(name, nameChars) == "" && !shellVariables.Match(name)
}

// readValue reads what follows the = up to the end of the line: plain text,
// quotes, references to variables that are set, and perhaps a comment.
func readValue(text string, vars Vars) (string, bool) {
	var value strings.Builder
	quoted := false
	for text != "" && value.Len() <= maxVariableSize {
		piece, rest, ok := text[:1], text[1:], true
		switch {
		case piece == `"`:
			piece, quoted = "", !quoted
		case piece == "$":
			piece, rest, ok = readReference(rest, vars)
		case quoted:
			ok = piece != `\` && piece != "`"
		case piece == "'":
			piece, rest, ok = strings.Cut(rest, "'")
		case piece == " " || piece == "\t":
			rest = strings.TrimLeft(rest, " \t")
			return value.String(), rest == "" || rest[0] == '#'
		default:
			ok = strings.Contains(plainChars, piece)
		}
		if !ok {
			return "", false
		}
		value.WriteString(piece)
		text = rest
	}
	return value.String(), !quoted
}

// readReference reads the NAME or {NAME} after a $. A variable that is not in
// the environment may still be one of bash's own, such as HOSTNAME.
func readReference(text string, vars Vars) (value, rest string, ok bool) {
	text, braced := strings.CutPrefix(text, "{")
	rest = strings.TrimLeft(text, nameChars)
	name := text[:len(text)-len(rest)]
	rest, closed := rest, true
	if braced {
		rest, closed = strings.CutPrefix(rest, "}")
	}
	value, set := vars[name]
	return value, rest, closed && set && isOrdinaryName(name)
}
