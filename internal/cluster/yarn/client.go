// Package yarn submits to YARN in cluster mode without a JVM. It stages the
// application's files, asks the ResourceManager to start Spark's own
// ApplicationMaster, and follows the application to its end.
package yarn

import (
	"context"
	"errors"
	"fmt"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/hadoop/rpc"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/storage"
	"github.com/firesteel-spark/firesteel/launcher"
)

// The names of stock's loggers.
const (
	sparkLogger  = "Client"
	hadoopLogger = "YarnClientImpl"
)

type client struct {
	cluster.Target

	// Accept sets these.
	hadoop  *hadoop.Conf
	user    *hadoop.User
	files   *storage.FS
	manager *manager
}

// New returns a client for the target. Accept has to be called first.
func New(target cluster.Target) (cluster.Client, error) { return &client{Target: target}, nil }

func (c *client) settings() *sparkconf.Reader { return sparkconf.New(c.Conf, c.Host.Vars) }

func (c *client) Accept(plan *launcher.Plan) error {
	if plan == nil {
		return c.acceptQuery()
	}
	if err := c.checkPlan(plan); err != nil {
		return err
	}
	if err := c.configure(); err != nil {
		return err
	}
	if err := c.checkFileSystems(plan); err != nil {
		return err
	}
	return c.checkTokenProviders(plan)
}

// acceptQuery never asks for the jvm route: stock has no --status or --kill for YARN.
func (c *client) acceptQuery() error {
	if c.Host.Vars["HADOOP_CONF_DIR"] == "" && c.Host.Vars["YARN_CONF_DIR"] == "" {
		return errors.New("set HADOOP_CONF_DIR or YARN_CONF_DIR to the folder that holds yarn-site.xml")
	}
	err := c.configure()
	if refusal, ok := errors.AsType[*diag.NeedsJVM](err); ok {
		return diag.Hint(fmt.Errorf("cannot reach this cluster without a JVM: %s", refusal.Reason),
			"use Hadoop's yarn command, with -status or -kill")
	}
	return err
}

// configure reads Hadoop's configuration and the user's identity.
func (c *client) configure() (err error) {
	if c.hadoop, err = hadoop.LoadYARN(c.Host, c.Conf); err != nil {
		return err
	}
	if err := rpc.Check(c.hadoop); err != nil {
		return err
	}
	settings := c.settings()
	principal, keytab := settings.String(keyPrincipal, ""), settings.String(keyKeytab, "")
	if keytab != "" {
		keytab = uri.Resolve(c.Host.Dir, keytab).Path()
	}
	if c.user, err = hadoop.NewUser(c.Host, c.hadoop, principal, keytab); err != nil {
		return err
	}
	c.files = storage.New(c.Host, c.hadoop, c.user)
	c.manager, err = newManager(c.hadoop, c.user, c.Log)
	return err
}

func (c *client) Attach(ctx context.Context, text string) (cluster.Driver, error) {
	d, err := c.find(ctx, text)
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (c *client) find(ctx context.Context, text string) (*driver, error) {
	id, err := parseID(text)
	if err != nil {
		return nil, err
	}
	d, err := c.newDriver(id)
	if err != nil {
		return nil, err
	}
	d.waits = true
	if d.report, err = c.manager.report(ctx, id); notFound(err) {
		return nil, diag.Hint(stockError("Application %s not found.", id),
			"the ResourceManager forgets old applications, and all of them when it restarts without recovery")
	}
	return d, err
}

func (c *client) Status(ctx context.Context, id string) ([]cluster.Status, error) {
	d, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	status, err := d.Next(ctx)
	return []cluster.Status{status}, err
}

func (c *client) Kill(ctx context.Context, id string) ([]cluster.Status, error) {
	d, err := c.find(ctx, id)
	if err != nil {
		return nil, err
	}
	if d.report.ended() {
		c.Log.Info(hadoopLogger, "Application %s has already finished", d.id)
		return []cluster.Status{d.report.status(d.id)}, nil
	}
	if err := d.Kill(ctx); err != nil {
		return nil, err
	}
	last, err := c.manager.report(ctx, d.id)
	if err != nil {
		return nil, err
	}
	return []cluster.Status{last.status(d.id)}, nil
}

func (c *client) Close() error {
	if c.manager == nil {
		return nil
	}
	defer c.user.Close()
	return errors.Join(c.manager.close(), c.files.Close())
}

// stockError is an error in stock's own words, which callers match on.
func stockError(format string, a ...any) error { return fmt.Errorf(format, a...) }
