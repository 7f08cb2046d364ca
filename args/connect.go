package args

import (
	"maps"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/internal/javahash"
	"github.com/firesteel-spark/firesteel/internal/release"
)

const connectShellClass = "org.apache.spark.sql.application.ConnectRepl"

// detectConnect decides whether the JVM is a Connect client, and if so swaps
// the Scala shell for Connect's.
func (p *parser) detectConnect() {
	if !release.ConnectClient.In(p.Host.Version) {
		return
	}
	_, fromEnv := p.Host.Vars["SPARK_REMOTE"]
	_, remote := p.Conf["spark.remote"]
	mode, moded := p.Conf["spark.api.mode"]
	p.Connect = fromEnv || remote || p.flags.Remote != nil || p.Host.Vars["SPARK_CONNECT_MODE"] == "1"
	// With both keys set, stock obeys the one that its hash table yields last.
	if moded && (!remote || p.hashedLast("spark.api.mode", "spark.remote")) {
		p.Connect = strings.EqualFold(mode.Text, "connect")
	}
	if p.Connect && p.Host.Vars["SPARK_SCALA_SHELL"] == "1" && !p.ViaShell() {
		if p.MainClass != nil {
			p.MainClass = new(connectShellClass)
		}
		if p.Resource != nil {
			p.Resource = new("connect-shell")
		}
	}
}

func (p *parser) hashedLast(key, other string) bool {
	order := javahash.Order(slices.Sorted(maps.Keys(p.Conf)))
	return slices.Index(order, key) > slices.Index(order, other)
}
