package doctor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/release"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/internal/submit"
	"github.com/firesteel-spark/firesteel/launcher"
)

const masterDeadline = 10 * time.Second

// nobody is an id of the right form that no submission has.
var nobody = map[launcher.Manager]string{
	launcher.Standalone: "driver-00000000000000-0000",
	launcher.YARN:       "application_1_0001",
	launcher.Kubernetes: "firesteel-doctor",
}

// master asks for the status of a submission that does not exist. Unlike an
// open port, an answer proves the protocol, the certificate and the credentials.
func master(ctx context.Context, a *args.Arguments) Finding {
	if remote, ok := a.Options["spark.remote"]; ok {
		// What follows the address may be a token.
		address, _, _ := strings.Cut(remote.Text, ";")
		return found(OK, "none: %s names the Spark Connect server %s, which was not asked", remote.Origin, address)
	}
	name := a.Master() + " (" + cmp.Or(a.Options["spark.master"].Origin, "the default") + ")"
	manager := launcher.ManagerOf(a.Master(), a.Host.Version)
	switch manager {
	case "":
		return found(Fail, "%s is not a master", name).advise("write local[N], spark://HOST:PORT, yarn or k8s://https://HOST:PORT")
	case launcher.Local:
		return found(OK, "%s runs on this machine", name)
	}
	ctx, cancel := context.WithTimeout(ctx, masterDeadline)
	defer cancel()
	err := askStatus(ctx, *a, manager)
	if needs, ok := errors.AsType[*diag.NeedsJVM](err); ok {
		return found(Warn, "%s was not asked, and its jobs take the jvm route: %s", name, needs.Reason)
	} else if err == nil {
		return found(OK, "%s answers", name)
	}
	finding := failed(Fail, err)
	if finding.Text = name + ": " + finding.Text; ctx.Err() != nil {
		finding.Text = name + " does not answer within " + masterDeadline.String()
	}
	return finding
}

func askStatus(ctx context.Context, a args.Arguments, manager launcher.Manager) error {
	id := nobody[manager]
	if namespace := a.Conf["spark.kubernetes.namespace"].Text; manager == launcher.Kubernetes && namespace != "" {
		id = namespace + ":" + id
	}
	a.Action, a.Operand, a.Firesteel = args.Status, id, args.Firesteel{Route: submit.Native, Keys: a.Firesteel.Keys}
	if !release.Known(a.Host.Version) {
		// This one question is the same in every release.
		host := *a.Host
		host.Version = release.Lines[0] + ".0"
		a.Host = &host
	}
	choice, err := submit.Choose(ctx, &a, sparklog.New(io.Discard, false))
	if err != nil {
		return err
	}
	defer choice.Client.Close()
	// YARN's way of saying that it does not know an id is an error.
	if _, err := choice.Client.Status(ctx, id); err != nil && !strings.Contains(err.Error(), id+" not found") {
		return err
	}
	return nil
}
