package python

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// maxFiles bounds the files that name one another with -r and -c.
const maxFiles = 1000

// sparkPackages come with Spark. Another release of them would break the job.
var sparkPackages = []string{"pyspark", "py4j"}

// Requirements are the user's files, as far as it takes to leave Spark's packages
// out and to notice a change. Their meaning is left to the installer, which gets
// a copy of each with the same line numbers.
type Requirements struct {
	host *env.Host
	// files starts with the one that the user named.
	files []*requirementsFile
	// count is the number of lines that may install something.
	count int
	// identity has all that the result depends on.
	identity strings.Builder
	// hashed is true if the files pin hashes, and so list every package.
	hashed bool
	// localProject is true if a folder on this machine has to be built.
	localProject bool
	// uvTable is true if the first file is a project or script with settings that only uv reads.
	uvTable bool
	// Warnings are for the user.
	Warnings []string
}

type requirementsFile struct {
	path  string
	lines []string
	// reading is true while the files that it names are read.
	reading bool
}

func copyName(index int) string { return "requirements-" + strconv.Itoa(index) + ".txt" }

// Read takes a requirements file, a pyproject.toml or a script with a PEP 723
// block. It reads each file once, so that one may be a pipe.
func Read(ctx context.Context, host *env.Host, name string) (*Requirements, error) {
	r, path := &Requirements{host: host}, host.Abs(name)
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".toml" || ext == ".py" {
		return r, r.readProject(ctx, path)
	}
	_, err := r.readList(ctx, path)
	return r, err
}

// readList reads a file in pip's format once, and returns its index.
func (r *Requirements) readList(ctx context.Context, path string) (int, error) {
	index := slices.IndexFunc(r.files, func(file *requirementsFile) bool { return file.path == path })
	switch {
	case index >= 0 && r.files[index].reading:
		return 0, fmt.Errorf("%s includes itself", path)
	case index >= 0:
		return index, nil
	case len(r.files) == maxFiles:
		return 0, fmt.Errorf("more than %d files are included", maxFiles)
	}
	text, _, err := fileutil.ReadTextContext(ctx, path)
	if err != nil {
		return 0, err
	}
	file := &requirementsFile{path: path, lines: logicalLines(text), reading: true}
	index, r.files = len(r.files), append(r.files, file)
	for i, line := range file.lines {
		if file.lines[i], err = r.rewrite(ctx, path, line); err != nil {
			return 0, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	file.reading = false
	return index, nil
}

// logicalLines drops comments and joins continued lines. A line that is joined to an earlier one becomes empty.
func logicalLines(text string) []string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for first, next := 0, 0; first < len(lines); first = next {
		var joined strings.Builder
		for continued := true; continued && next < len(lines); next++ {
			var part string
			part, continued = strings.CutSuffix(withoutComment(lines[next]), `\`)
			joined.WriteString(part)
			lines[next] = ""
		}
		lines[first] = strings.TrimSpace(joined.String())
	}
	return lines
}

// withoutComment keeps a # inside a word, such as a URL's.
func withoutComment(line string) string {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			line = line[:i]
			break
		}
	}
	return strings.TrimRightFunc(line, unicode.IsSpace)
}

// rewrite returns a line as the installer is to see it.
func (r *Requirements) rewrite(ctx context.Context, file, line string) (string, error) {
	if line == "" {
		return "", nil
	}
	option, value := splitOption(line)
	// The installer expands variables in what it is given, so a password need not be written down.
	expanded := r.expand(value)
	nearby := filepath.Join(filepath.Dir(file), expanded)
	if filepath.IsAbs(expanded) {
		nearby = expanded
	}
	remote := strings.Contains(expanded, "://")
	switch {
	case option == "" || option == "-e": // An editable install would only point at this machine's folder.
		return r.addPackage(ctx, file, value)
	case (option == "-r" || option == "-c") && !remote:
		fmt.Fprintln(&r.identity, option, "(")
		index, err := r.readList(ctx, nearby)
		fmt.Fprintln(&r.identity, ")", index)
		return option + " " + copyName(index), err
	case option == "-r":
		r.count++
	case option == "-f" && !remote && exists(nearby):
		return option + " " + fileURL(nearby), r.addLocal(ctx, nearby)
	}
	fmt.Fprintln(&r.identity, option, expanded)
	return line, nil
}

var shortOptions = map[string]string{"--requirement": "-r", "--constraint": "-c", "--editable": "-e", "--find-links": "-f"}

// splitOption returns a line's option, in its short form if that matters here, and its value.
func splitOption(line string) (option, value string) {
	if !strings.HasPrefix(line, "-") {
		return "", line
	}
	end := min(2, len(line))
	if strings.HasPrefix(line, "--") {
		end = strings.IndexAny(line+" ", " \t=")
	}
	option, value = line[:end], strings.TrimLeft(line[end:], " \t=")
	if short, ok := shortOptions[option]; ok {
		option = short
	}
	if len(value) > 1 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1] {
		value = value[1 : len(value)-1]
	}
	return option, value
}

// expand replaces each ${NAME} that is set.
func (r *Requirements) expand(text string) string {
	parts := strings.Split(text, "${")
	for i, part := range parts[1:] {
		name, rest, closed := strings.Cut(part, "}")
		if value := r.host.Vars[name]; closed && value != "" {
			parts[i+1] = value + rest
		} else {
			parts[i+1] = "${" + part
		}
	}
	return strings.Join(parts, "")
}

// addPackage takes a line that names a package, and returns "" for one of Spark's.
func (r *Requirements) addPackage(ctx context.Context, file, line string) (string, error) {
	rest := strings.TrimLeftFunc(line, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("._-", c) })
	if name := line[:len(line)-len(rest)]; slices.Contains(sparkPackages, strings.ToLower(name)) && !strings.HasPrefix(rest, "/") {
		if strings.HasPrefix(strings.TrimSpace(rest), "[") {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: %s is left out, and so are its extras; list those packages themselves", file, name))
		}
		return "", nil
	}
	r.count++
	r.hashed = r.hashed || strings.Contains(line, "--hash")
	expanded := r.expand(line)
	fmt.Fprintln(&r.identity, expanded)
	if path := localPath(expanded); path != "" {
		return line, r.addLocal(ctx, r.host.Abs(path))
	}
	return line, nil
}

// writeCopies returns the path of the first copy.
func (r *Requirements) writeCopies(dir string) (string, error) {
	for i, file := range r.files {
		if err := os.WriteFile(filepath.Join(dir, copyName(i)), []byte(strings.Join(file.lines, "\n")+"\n"), 0o600); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, copyName(0)), nil
}

// nameOriginals turns the paths of the copies in an installer's message into those of the user's files.
func (r *Requirements) nameOriginals(message, dir string) string {
	var pairs []string
	for i, file := range r.files {
		path := filepath.Join(dir, copyName(i))
		pairs = append(pairs, path, file.path)
		if relative, err := filepath.Rel(r.host.Dir, path); err == nil {
			pairs = append(pairs, relative, file.path)
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
