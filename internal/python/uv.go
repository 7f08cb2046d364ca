package python

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func (b *build) uvCommand(ctx context.Context, uv, list string) (*exec.Cmd, error) {
	// An override whose marker never holds drops a package, whoever asks for it.
	overrides := filepath.Join(b.work, "overrides.txt")
	const never = " ; sys_platform == 'never'\n"
	if err := os.WriteFile(overrides, []byte(strings.Join(sparkPackages, never)+never), 0o600); err != nil {
		return nil, err
	}
	args := []string{"pip", "install", "--target", b.packagesDir(), "--python", b.python.Executable, "--link-mode", "copy", "--color", "never",
		// uv splits this option's value at spaces, and takes a URL too.
		"--override", fileURL(overrides)}
	if b.wanted.uvTable {
		list, args = b.wanted.files[0].path, append(args, "--no-editable")
	}
	if b.wanted.localProject {
		args = append(args, "--refresh") // uv's own cache would notice only a change to the project's metadata.
	}
	if b.foreign() {
		args = append(args, "--only-binary", ":all:", "--python-version", string(b.target.version))
	}
	if b.target.platform != b.python.target().platform {
		args = append(args, "--python-platform", b.target.platform.uvName())
	}
	cmd := command(ctx, b.host, uv, append(args, "--requirement", list)...)
	vars, err := b.pipSettingsForUV(ctx)
	cmd.Env = append(cmd.Env, vars...)
	return cmd, err
}

// pipSettingsForUV returns the variables that give uv the index that pip is set
// up for. uv does not read pip's settings, and would take a company's package
// names to the public index. They become uv's system-wide file, the weakest of
// its sources, unless there is one.
func (b *build) pipSettingsForUV(ctx context.Context) (vars []string, err error) {
	if exists("/etc/uv/uv.toml") {
		return nil, nil
	}
	var pip map[string]string
	answer, err := ask(ctx, b.host, b.python.Executable, "pip_settings.py")
	if err = cmp.Or(err, json.Unmarshal([]byte(answer), &pip)); err != nil {
		return nil, err
	}
	links := strings.Fields(pip["find-links"])
	for i, place := range links {
		if !strings.Contains(place, "://") {
			links[i] = b.host.Abs(place)
		}
	}
	settings := map[string]any{
		// pip passes over a folder that is missing, and uv does not.
		"find-links":          slices.DeleteFunc(links, func(place string) bool { return filepath.IsAbs(place) && !exists(place) }),
		"extra-index-url":     strings.Fields(pip["extra-index-url"]),
		"allow-insecure-host": strings.Fields(pip["trusted-host"]),
		"no-index":            slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(pip["no-index"])),
	}
	if index := pip["index-url"]; index != "" {
		settings["index-url"] = index
	}
	for key, variable := range map[string]string{"cert": "SSL_CERT_FILE", "client-cert": "SSL_CLIENT_CERT", "proxy": "ALL_PROXY"} {
		if pip[key] != "" && b.host.Vars[variable] == "" {
			vars = append(vars, variable+"="+pip[key])
		}
	}
	text, err := toml.Marshal(settings)
	dir := filepath.Join(b.work, "uv")
	if err = cmp.Or(err, os.Mkdir(dir, 0o700)); err == nil {
		err = os.WriteFile(filepath.Join(dir, "uv.toml"), text, 0o600)
	}
	return append(vars, "XDG_CONFIG_DIRS="+cmp.Or(b.host.Vars["XDG_CONFIG_DIRS"], "/etc/xdg")+":"+b.work), err
}
