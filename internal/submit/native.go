package submit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes"
	"github.com/firesteel-spark/firesteel/internal/cluster/standalone"
	"github.com/firesteel-spark/firesteel/internal/cluster/yarn"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/java"
	"github.com/firesteel-spark/firesteel/internal/spark/redact"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/launcher"
)

var clients = map[launcher.Manager]func(cluster.Target) (cluster.Client, error){
	launcher.Standalone: standalone.New,
	launcher.YARN:       yarn.New,
	launcher.Kubernetes: kubernetes.New,
}

// connect makes the client, and has it prepare the plan if there is one.
func (c *Choice) connect(ctx context.Context, a *args.Arguments, log *sparklog.Logger) error {
	plan := c.Plan
	target := cluster.Target{Host: a.Host, Master: a.Master(), Conf: args.Texts(a.Conf), Log: log}
	if plan != nil {
		target.Master, target.Conf, target.ProxyUser = plan.Conf["spark.master"], plan.Conf, plan.ProxyUser
	}
	target.Redactor = redact.New(target.Conf)
	manager := launcher.ManagerOf(target.Master, a.Host.Version)
	newClient, ok := clients[manager]
	switch {
	case !ok || plan != nil && plan.MainClass == "":
		return diag.Refuse("there is no native client for the master %s", target.Master)
	case plan == nil && a.Operand == "":
		return &args.UsageError{Message: "The id after --status or --kill is empty."}
	case plan != nil && plan.Incomplete != "":
		return diag.Refuse("%s", plan.Incomplete)
	}
	options, err := launcher.JVMOptions(a)
	if err != nil {
		return err
	}
	target.JVMOptions = slices.DeleteFunc(options, func(option args.Value) bool {
		// Stock gives a --status call the driver's options only because it names no deploy mode.
		forDriver := option.Origin == a.Conf["spark.driver.extraJavaOptions"].Origin || option.Origin == a.Conf["spark.driver.defaultJavaOptions"].Origin
		return forDriver && (manager == launcher.YARN || !strings.HasPrefix(option.Text, "-Djavax.net.") && !strings.HasPrefix(option.Text, "-Djava.security."))
	})
	target.Properties = systemProperties(a.Host, target.JVMOptions)
	client, err := newClient(target)
	if refusal, ok := errors.AsType[*diag.NeedsJVM](err); ok && plan == nil && manager == launcher.YARN {
		// Stock has no --status or --kill for YARN.
		return diag.Hint(fmt.Errorf("cannot reach this cluster without a JVM: %s", refusal.Reason), "use Hadoop's yarn command, with -status or -kill")
	} else if err != nil {
		return err
	}
	if plan != nil {
		job := cluster.Job{Plan: plan}
		if text, ok := a.Firesteel.Keys["yarn.libCache"]; ok {
			if job.LibCache, err = sparkconf.ParseBool(text.Text); err != nil {
				return fmt.Errorf("spark.firesteel.yarn.libCache: %w", err)
			}
		}
		if c.Prepared, err = client.Prepare(ctx, job); err != nil {
			client.Close()
			return err
		}
	}
	c.Client = client
	return nil
}

func systemProperties(host *env.Host, options []args.Value) java.Properties {
	texts := make([]string, len(options))
	for i, option := range options {
		texts[i] = option.Text
	}
	return java.SystemProperties(host, texts)
}

// Options returns the command line's flags for waiting.
func Options(a *args.Arguments) cluster.Options {
	f := a.Firesteel
	return cluster.Options{Wait: f.Wait, KillOnSignal: f.KillOnSignal, Logs: f.Logs, StartTimeout: f.StartTimeout, Timeout: f.Timeout}
}
