package submit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes"
	"github.com/firesteel-spark/firesteel/internal/cluster/standalone"
	"github.com/firesteel-spark/firesteel/internal/cluster/yarn"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/java"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/launcher"
)

var clients = map[launcher.Manager]func(cluster.Target) (cluster.Client, error){
	launcher.Standalone: standalone.New,
	launcher.YARN:       yarn.New,
	launcher.Kubernetes: kubernetes.New,
}

// target describes the cluster of the plan, or without one that of the arguments.
func (c *Call) target() (cluster.Target, error) {
	a := c.Args
	t := cluster.Target{Host: a.Host, Waits: c.Options.Waits(), Log: c.Log, Redactor: c.Redactor}
	if c.Plan != nil {
		t.Master, t.Conf = c.Plan.Conf["spark.master"], c.Plan.Conf
	} else {
		t.Master, t.Conf = a.Master(), args.Texts(a.Conf)
	}
	if a.ProxyUser != nil {
		t.ProxyUser = *a.ProxyUser
	}
	options, err := c.jvmOptions()
	onYARN := launcher.ManagerOf(t.Master, a.Host.Version) == launcher.YARN
	// Stock gives a --status call the driver's options only because it names no
	// deploy mode. Those about security then count, where stock has such a call.
	t.JVMOptions = slices.DeleteFunc(slices.Clone(options), func(option args.Value) bool {
		forDriver := option.Origin == a.Conf["spark.driver.extraJavaOptions"].Origin || option.Origin == a.Conf["spark.driver.defaultJavaOptions"].Origin
		return forDriver && (onYARN || !sparkconf.Patterns("-Djavax.net.* -Djava.security.*").Match(option.Text))
	})
	t.Properties = java.SystemProperties(a.Host, optionTexts(t.JVMOptions))
	return t, err
}

// Connect makes the native client, which the Call closes. It has no side effect.
func (c *Call) Connect() (cluster.Client, error) {
	if c.client != nil {
		return c.client, nil
	}
	target, err := c.target()
	if err != nil {
		return nil, err
	}
	newClient, ok := clients[launcher.ManagerOf(target.Master, target.Host.Version)]
	if !ok {
		return nil, diag.Refuse("there is no native client for the master %s", target.Master)
	}
	client, err := newClient(target)
	if err == nil {
		c.client = client
	}
	return c.client, err
}

// prepareNative returns a *diag.NeedsJVM if the jvm route has to take over.
func (c *Call) prepareNative(ctx context.Context) error {
	switch plan := c.Plan; {
	case plan == nil:
		return c.prepareQuery()
	case plan.MainClass == "":
		return diag.Refuse("there is no native client for the master %s", plan.Conf["spark.master"])
	case plan.Incomplete != "":
		return diag.Refuse("%s", plan.Incomplete)
	}
	client, err := c.Connect()
	if err != nil {
		return err
	}
	prepared, err := client.Prepare(ctx, c.job())
	if err == nil {
		c.prepared = prepared
	}
	return err
}

func (c *Call) prepareQuery() error {
	_, err := c.Connect()
	refusal, refused := errors.AsType[*diag.NeedsJVM](err)
	switch {
	case refused && launcher.ManagerOf(c.Args.Master(), c.Args.Host.Version) == launcher.YARN:
		// Stock has no --status or --kill for YARN.
		return diag.Hint(fmt.Errorf("cannot reach this cluster without a JVM: %s", refusal.Reason), "use Hadoop's yarn command, with -status or -kill")
	case err == nil && c.Args.Operand == "":
		return &args.UsageError{Message: "The id after --status or --kill is empty."}
	}
	return err
}

func (c *Call) job() cluster.Job {
	job := cluster.Job{Plan: c.Plan, LibCache: strings.EqualFold(strings.TrimSpace(c.Args.Firesteel.Keys["yarn.libCache"].Text), "true")}
	if c.Options.Timeout > 0 {
		job.Deadline = c.request.Start.Add(c.Options.Timeout)
	}
	return job
}

// Manifests returns the Kubernetes objects that Submit would create, or nil.
func (c *Call) Manifests(masked bool) []map[string]any {
	renderer, ok := c.prepared.(cluster.Renderer)
	if !ok {
		return nil
	}
	objects := renderer.Render(masked)
	if masked {
		for i, object := range objects {
			objects[i] = c.Redactor.Document(object)
		}
	}
	return objects
}

// Submit hands the job to the cluster. After a *diag.NeedsJVM nothing has
// happened, and FallBack may follow.
func (c *Call) Submit(ctx context.Context) (cluster.Driver, error) {
	driver, err := withDeadline(ctx, c, c.prepared.Submit)
	if err != nil {
		// An API server or a webhook may quote the object that it refuses.
		for _, object := range c.Manifests(false) {
			c.Redactor.LearnDocument(object)
		}
	}
	return driver, err
}

// Attach returns the driver of an earlier submission.
func (c *Call) Attach(ctx context.Context, id string) (cluster.Driver, error) {
	return withDeadline(ctx, c, func(ctx context.Context) (cluster.Driver, error) { return c.client.Attach(ctx, id) })
}

// Status carries out --status. See cluster.Client for an id that is not known.
func (c *Call) Status(ctx context.Context) ([]cluster.Status, error) {
	return c.query(ctx, c.client.Status)
}

// Kill carries out --kill, and returns what it asked the cluster to kill.
func (c *Call) Kill(ctx context.Context) ([]cluster.Status, error) {
	return c.query(ctx, c.client.Kill)
}

func (c *Call) query(ctx context.Context, ask func(context.Context, string) ([]cluster.Status, error)) ([]cluster.Status, error) {
	statuses, err := withDeadline(ctx, c, func(ctx context.Context) ([]cluster.Status, error) { return ask(ctx, c.Args.Operand) })
	for i, status := range statuses {
		statuses[i] = c.masked(status)
	}
	return statuses, err
}

func (c *Call) masked(status cluster.Status) cluster.Status {
	status.URL, status.Reason = c.Redactor.Text(status.URL), c.Redactor.Text(status.Reason)
	return status
}
