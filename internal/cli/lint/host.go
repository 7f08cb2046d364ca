package lint

import (
	"fmt"
	"strings"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// Script returns the hint for a spark-env.sh that bash misreads, if it does.
func Script(host *env.Host) []string {
	path := host.Abs(host.ConfDir + "/spark-env.sh")
	if host.ConfDir == "" || !fileutil.IsRegular(path) {
		return nil
	}
	switch text, recoded, _ := fileutil.ReadText(path); {
	case strings.Contains(text, "\r\n"):
		return []string{path + " has CRLF line endings, and bash keeps the CR in every value: save it with LF line endings"}
	case recoded && !strings.ContainsRune(text, '\ufffd'):
		return []string{path + " starts with a byte-order mark, which bash does not understand: save it as UTF-8 without one"}
	}
	return nil
}

// Java returns the hint for a Java that the installed Spark does not run on, if
// that is the one it would get.
func Java(host *env.Host) []string {
	_, major := host.JavaVersion()
	supported := release.Java(host.Version)
	if major == 0 || !release.Known(host.Version) || supported[0] <= major && major <= supported[len(supported)-1] {
		return nil
	}
	java, _ := host.Java()
	return []string{fmt.Sprintf("%s is Java %d, which Spark %s does not support: set JAVA_HOME to Java %s",
		java, major, host.Version, strings.ReplaceAll(strings.Trim(fmt.Sprint(supported), "[]"), " ", " or "))}
}
