package lint

import (
	"net"
	"strconv"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
)

// master finds a host and port without spark:// before them. Spark looks only at
// the first letters, so it takes spark-master:7077 for a URL and localhost:7077
// for a local master, and fails much later.
func (f *finder) master() {
	master, ok := f.Options["spark.master"]
	if !ok || strings.Contains(master.Text, "://") {
		return
	}
	address := master.Text
	if rest, ok := strings.CutPrefix(address, "spark:"); ok && strings.Contains(rest, ":") {
		address = strings.TrimPrefix(rest, "/")
	}
	if first, _, _ := strings.Cut(address, ","); isHostPort(first) && !strings.Contains(address, "@") {
		f.hint("the master (%s) is not a URL: for a standalone cluster, write spark://%s", master.Origin, address)
	}
}

func isHostPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	_, notNumber := strconv.ParseUint(port, 10, 16)
	return err == nil && notNumber == nil && host != "" && !strings.ContainsAny(host, "/ ")
}

// missingMaster explains why --status or --kill went to the default, local[*].
func (f *finder) missingMaster() {
	if _, ok := f.Options["spark.master"]; ok {
		return
	}
	flag, master := "--status", "spark://HOST:PORT"
	if f.Action == args.Kill {
		flag = "--kill"
	}
	// The id of a YARN application stands in for its master, so it never gets here.
	if !strings.HasPrefix(f.Operand, "driver-") {
		master = "k8s://https://HOST:PORT"
	}
	f.hint("%s needs the master that the job was submitted to: add --master %s", flag, master)
}
