package submit

import (
	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// Connect returns the native client for arguments that have been read already.
// The caller closes it. It has no side effect.
func Connect(a *args.Arguments, log *sparklog.Logger) (cluster.Client, error) {
	c := &Call{Log: log, Redactor: log.Redactor()}
	c.use(a)
	return c.Connect()
}
