package manifest

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// maxLabel is the longest label value, and the longest name of a Service.
const maxLabel = 63

func newAppID() string { return "spark-" + strings.ReplaceAll(uuid.NewString(), "-", "") }

// uniqueID has the shape of stock's, which Airflow looks for in a pod's name.
func uniqueID() string {
	var random [3]byte
	rand.Read(random[:])
	return fmt.Sprintf("%x%x", random, time.Now().UnixMilli()&(1<<40-1))
}

// resourcePrefix starts with a letter, as the name of a Service must.
func resourcePrefix(appName, id string) string {
	prefix := strings.TrimPrefix(dashed(appName+"-"+id), "-")
	if prefix[0] <= '9' {
		return "x" + prefix[1:]
	}
	return prefix
}

func appNameLabel(appName string) string {
	label := dashed(appName)
	return strings.Trim(label[:min(len(label), maxLabel)], "-")
}

// dashed keeps lower-case letters and digits, with one dash for each run of
// anything else.
func dashed(text string) string {
	var out []byte
	for _, c := range []byte(strings.ToLower(sparkconf.Trim(text))) {
		switch {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
			out = append(out, c)
		case len(out) == 0 || out[len(out)-1] != '-':
			out = append(out, '-')
		}
	}
	return string(out)
}
