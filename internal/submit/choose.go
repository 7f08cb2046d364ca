package submit

import (
	"context"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
)

// Chosen is a native client.
type Chosen struct{ Client cluster.Client }

// Choose returns the native client for arguments that have been read already.
func Choose(_ context.Context, a *args.Arguments, log *sparklog.Logger) (Chosen, error) {
	client, err := Connect(a, log)
	return Chosen{client}, err
}

// Connect returns the native client for arguments that have been read already.
// The caller closes it. It has no side effect.
func Connect(a *args.Arguments, log *sparklog.Logger) (cluster.Client, error) {
	c := &Call{Log: log, Redactor: log.Redactor()}
	c.use(a)
	return c.Connect()
}
