package python

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

// metadata is a pyproject.toml, or a script's PEP 723 block.
type metadata struct {
	// Dependencies is a script's.
	Dependencies []string
	Project      *struct{ Dependencies, Dynamic []string }
	Tool         struct{ UV map[string]any }
}

// readProject takes the dependencies of a project or a script, and not the project itself.
func (r *Requirements) readProject(ctx context.Context, path string) error {
	text, _, err := fileutil.ReadTextContext(ctx, path)
	if err != nil {
		return err
	}
	isScript := strings.EqualFold(filepath.Ext(path), ".py")
	if isScript {
		if text, err = scriptBlock(text); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	var m metadata
	if err := toml.Unmarshal([]byte(text), &m); err != nil {
		if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := malformed.Position()
			path = fmt.Sprintf("%s:%d", path, line)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	if !isScript && (m.Project == nil || slices.Contains(m.Project.Dynamic, "dependencies")) {
		return diag.Hint(fmt.Errorf("%s does not list its dependencies under [project]", path),
			"have your tool write a requirements file, as poetry export and uv export do")
	} else if !isScript {
		m.Dependencies = m.Project.Dependencies
	}
	file := &requirementsFile{path: path}
	r.files = append(r.files, file)
	for _, dependency := range m.Dependencies {
		// In the copy, a dash would start an option and a line break another line.
		if dependency = strings.Join(strings.Fields(dependency), " "); strings.HasPrefix(dependency, "-") {
			return fmt.Errorf("%s: %q is not a dependency", path, dependency)
		}
		line, err := r.addPackage(ctx, path, dependency)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		file.lines = append(file.lines, line)
	}
	return r.addUVTable(ctx, path, m.Tool.UV)
}

// addUVTable notes [tool.uv], which can take a package from another place than the index.
func (r *Requirements) addUVTable(ctx context.Context, path string, table map[string]any) error {
	r.uvTable = slices.ContainsFunc([]string{"sources", "index", "index-url", "extra-index-url", "find-links"}, func(key string) bool { return table[key] != nil })
	fmt.Fprintln(&r.identity, table)
	sources, _ := table["sources"].(map[string]any)
	var folders []string
	for _, source := range sources {
		fields, _ := source.(map[string]any)
		if folder, ok := fields["path"].(string); ok && filepath.IsAbs(folder) {
			folders = append(folders, folder)
		} else if ok || fields["workspace"] == true {
			folders = append(folders, filepath.Join(filepath.Dir(path), folder))
		}
	}
	slices.Sort(folders)
	for _, folder := range folders {
		if err := r.addLocal(ctx, folder); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// scriptBlock returns the TOML of a PEP 723 block, with each line at its number in the script.
func scriptBlock(text string) (string, error) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
	}
	start, end := slices.Index(lines, "# /// script"), 0
	if start < 0 {
		return "", errors.New(`it has no block that starts with "# /// script"`)
	}
	for i := start + 1; i < len(lines) && strings.HasPrefix(lines[i], "#"); i++ {
		if lines[i] == "# ///" {
			end = i
		}
		lines[i] = strings.TrimPrefix(lines[i][1:], " ")
	}
	if end == 0 {
		return "", fmt.Errorf(`the block that starts on line %d does not end with "# ///"`, start+1)
	}
	return strings.Repeat("\n", start+1) + strings.Join(lines[start+1:end], "\n"), nil
}
