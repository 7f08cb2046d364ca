package lint

import (
	"slices"
	"strings"
	"unicode"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/java/javaprops"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// skippedDefaults tells when --properties-file loses a setting of spark-defaults.conf.
func (f *finder) skippedDefaults() {
	if len(f.Files) == 0 || f.Host.ConfDir == "" || slices.ContainsFunc(f.Files, func(file args.File) bool { return file.Defaults }) {
		return
	}
	defaults, err := javaprops.Load(f.Host.Abs(f.Host.ConfDir + "/spark-defaults.conf"))
	if err != nil {
		return
	}
	for _, entry := range defaults.Entries {
		_, inConf := f.Conf[entry.Key]
		_, inOptions := f.Options[entry.Key]
		if !inConf && !inOptions && strings.HasPrefix(entry.Key, "spark.") && !strings.HasPrefix(entry.Key, "spark.firesteel.") {
			fix := "copy the settings that you need"
			if release.Flags["load-spark-defaults"].In(f.Host.Version) {
				fix = "add --load-spark-defaults to read both"
			}
			f.hint("--properties-file is read in place of %s, which also sets %s: %s", defaults.Path, entry.Key, fix)
			return
		}
	}
}

// backslashes finds those that a properties file takes as escapes by surprise.
func (f *finder) backslashes() {
	for _, file := range f.Files {
		if !strings.Contains(file.Text, `\`) {
			continue
		}
		for i, line := range strings.Split(file.Text, "\n") {
			if len(f.hints) > maxHints {
				return
			}
			// Doubled backslashes are meant, and stand for no letter.
			line = strings.ReplaceAll(strings.TrimLeft(strings.TrimSuffix(line, "\r"), " \t"), `\\`, "/")
			switch trimmed := strings.TrimRight(line, " \t"); {
			case strings.HasPrefix(line, "#") || strings.HasPrefix(line, "!"):
			case trimmed != line && strings.HasSuffix(trimmed, `\`):
				f.hint(`%s:%d has a space after its last \, so the next line does not continue it: remove the space`, file.Path, i+1)
			case losesBackslash(line):
				f.hint(`a \ in %s:%d is read as an escape, so \t is a tab and \d is d: write \\, or / in a path`, file.Path, i+1)
			}
		}
	}
}

func losesBackslash(line string) bool {
	pieces := strings.Split(line, `\`)
	for i, piece := range pieces[1:] {
		before := pieces[i]
		drive := len(before) > 2 && before[len(before)-1] == ':' && unicode.IsLetter(rune(before[len(before)-2])) && !unicode.IsLetter(rune(before[len(before)-3]))
		if piece != "" && unicode.IsLetter(rune(piece[0])) && (drive || !strings.Contains("tnrfu", piece[:1])) {
			return true
		}
	}
	return false
}

// nulBytes finds UTF-16 without a byte-order mark, of which Spark reads no key.
func (f *finder) nulBytes() {
	for _, file := range f.Files {
		if before, _, found := strings.Cut(file.Text, "\x00"); found {
			f.hint("%s:%d holds a NUL byte: save the file as UTF-8", file.Path, strings.Count(before, "\n")+1)
		}
	}
}
