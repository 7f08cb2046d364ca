// Package java describes the JVM that stock's spark-submit would have run in.
// The packages beneath it read and write Java's formats.
package java

import (
	"runtime"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
)

// Properties are a JVM's system properties.
type Properties map[string]string

// SystemProperties returns those that a JVM on this host has when it is started
// with these options, weakest first. The ones that describe Java itself, such
// as java.version, are left out, since a native route needs no Java.
func SystemProperties(host *env.Host, options []string) Properties {
	name, home := host.Account()
	p := Properties{
		"user.name": name, "user.home": home, "user.dir": host.Dir, "java.io.tmpdir": "/tmp",
		"os.name": "Linux", "os.arch": runtime.GOARCH, "sun.arch.data.model": "64",
		"file.separator": "/", "path.separator": ":", "line.separator": "\n",
	}
	switch {
	case runtime.GOARCH == "arm64":
		p["os.arch"] = "aarch64"
	case runtime.GOOS == "darwin":
		p["os.arch"] = "x86_64"
	}
	if runtime.GOOS == "darwin" {
		p["os.name"] = "Mac OS X"
	}
	for _, option := range options {
		if definition, ok := strings.CutPrefix(option, "-D"); ok {
			key, value, _ := strings.Cut(definition, "=")
			p[key] = value
		}
	}
	return p
}

// User is the login name.
func (p Properties) User() string { return p["user.name"] }

// Home is the user's home directory, which need not be $HOME.
func (p Properties) Home() string { return p["user.home"] }
