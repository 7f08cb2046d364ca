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

	hadoop  *hadoop.Conf
	user    *hadoop.User
	files   *storage.FS
	manager *manager
}

// honouredOptions are the JVM options that this client acts on.
const honouredOptions = "-Djava.security.krb5.conf=*"

// New returns a client for the target.
func New(target cluster.Target) (cluster.Client, error) {
	if target.Host.Vars["HADOOP_CONF_DIR"] == "" && target.Host.Vars["YARN_CONF_DIR"] == "" {
		if _, testing := target.Host.Vars["SPARK_TESTING"]; testing {
			return nil, diag.Refuse("SPARK_TESTING is set")
		}
		return nil, errors.New("set HADOOP_CONF_DIR or YARN_CONF_DIR to the folder that holds yarn-site.xml")
	}
	if err := target.CheckJVM(honouredOptions); err != nil {
		return nil, err
	}
	c := &client{Target: target}
	err := c.configure()
	if err != nil && target.Host.Jar(yarnJar) == "" {
		// Such an installation may lack Hadoop's defaults too.
		return nil, diag.Refuse("the Spark installation has no spark-yarn jar, and %v", err)
	}
	return c, err
}

func (c *client) Prepare(_ context.Context, job cluster.Job) (cluster.Prepared, error) {
	for _, check := range []func(*launcher.Plan) error{c.checkPlan, c.checkFileSystems, c.checkTokenProviders} {
		if err := check(job.Plan); err != nil {
			return nil, err
		}
	}
	return c.newJob(job)
}

// configure reads Hadoop's configuration and the user's identity.
func (c *client) configure() (err error) {
	if c.hadoop, err = hadoop.LoadYARN(c.Host, c.Properties, c.Conf); err != nil {
		return err
	}
	if err := rpc.Check(c.hadoop); err != nil {
		return err
	}
	settings := c.Settings()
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

var errUnknownID = errors.New("not found")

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
		return nil, diag.Hint(stockError("Application %s %w.", id, errUnknownID),
			"the ResourceManager forgets old applications, and all of them when it restarts without recovery")
	}
	return d, err
}

func (c *client) Status(ctx context.Context, id string) ([]cluster.Status, error) {
	d, err := c.find(ctx, id)
	if errors.Is(err, errUnknownID) {
		return []cluster.Status{{ID: id, State: forgotten, Phase: cluster.Gone}}, err
	} else if err != nil {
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
	defer c.user.Close()
	return errors.Join(c.manager.close(), c.files.Close())
}

// stockError is an error in stock's own words, which callers match on.
func stockError(format string, a ...any) error { return fmt.Errorf(format, a...) }
