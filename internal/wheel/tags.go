package main

import (
	"debug/macho"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// goVersion matches a tag, perhaps with a pre-release, then the time and the hash
// that Go adds for a commit with no tag, then its mark of uncommitted changes.
var goVersion = regexp.MustCompile(`^v(\d+\.\d+\.\d+)(?:-(alpha|beta|rc)\.?(0|[1-9]\d*))?(?:[-.](?:0\.)?(\d{14})-([0-9a-f]{12}))?(\+dirty)?$`)

// pythonVersion writes a Go module's version in the normal form of PEP 440, so
// that pip orders builds as Go does.
func pythonVersion(version string) (string, error) {
	// Go stamps no version outside a repository, nor in a linked worktree.
	if version == "(devel)" {
		return "0.0.0.dev0", nil
	}
	match := goVersion.FindStringSubmatch(version)
	if match == nil {
		return "", fmt.Errorf("the version %s has no form in Python: tag a release as v1.2.3, v1.2.3-alpha.1, v1.2.3-beta.1 or v1.2.3-rc.1", version)
	}
	release, stage, number, committed, hash, dirty := match[1], match[2], match[3], match[4], match[5], match[6]
	public := release + map[string]string{"alpha": "a", "beta": "b", "rc": "rc"}[stage] + number
	var local []string
	if committed != "" {
		// After a release Go names the next one, but after a pre-release that same one.
		if stage != "" {
			public += ".post0"
		}
		// The letter keeps a hash of digits from being read as a number.
		public, local = public+".dev"+committed, []string{"g" + hash}
	}
	if dirty != "" {
		local = append(local, "dirty")
	}
	return strings.TrimSuffix(public+"+"+strings.Join(local, "."), "+"), nil
}

// machines are Python's names for Go's targets.
var machines = map[string]string{"linux/amd64": "x86_64", "linux/arm64": "aarch64", "darwin/amd64": "x86_64", "darwin/arm64": "arm64"}

// platformTags returns the platforms that a program runs on, sorted.
func platformTags(program string, settings map[string]string) ([]string, error) {
	target := settings["GOOS"] + "/" + settings["GOARCH"]
	switch machine := machines[target]; {
	case machine == "":
		return nil, fmt.Errorf("%s is not a released platform", target)
	case settings["CGO_ENABLED"] != "0":
		return nil, errors.New("it needs this machine's C library: build it with CGO_ENABLED=0")
	case settings["GOOS"] == "linux":
		// A static program needs no C library. These are the oldest tags that both machines have.
		return []string{"manylinux2014_" + machine, "manylinux_2_17_" + machine, "musllinux_1_1_" + machine}, nil
	default:
		major, err := oldestMacOS(program)
		return []string{fmt.Sprintf("macosx_%d_0_%s", major, machine)}, err
	}
}

// oldestMacOS reads the release that Go's linker demands, which rises with Go's own.
func oldestMacOS(program string) (major uint32, err error) {
	file, err := macho.Open(program)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	// LC_BUILD_VERSION is followed by its size, the platform, and the release as 0xXXXXYYZZ.
	const buildVersion, releaseOffset = 0x32, 12
	for _, load := range file.Loads {
		if raw := load.Raw(); len(raw) >= releaseOffset+4 && file.ByteOrder.Uint32(raw) == buildVersion {
			return file.ByteOrder.Uint32(raw[releaseOffset:]) >> 16, nil
		}
	}
	return 0, errors.New("it names no release of macOS")
}
