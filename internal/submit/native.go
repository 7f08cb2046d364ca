package submit

import (
	"slices"
	"strings"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes"
	"github.com/firesteel-spark/firesteel/internal/cluster/standalone"
	"github.com/firesteel-spark/firesteel/internal/cluster/yarn"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/spark/sparklog"
	"github.com/firesteel-spark/firesteel/launcher"
)

var clients = map[launcher.Manager]func(cluster.Target) (cluster.Client, error){
	launcher.Standalone: standalone.New,
	launcher.YARN:       yarn.New,
	launcher.Kubernetes: kubernetes.New,
}

// acceptingClient returns a client that has accepted the plan, which is nil for
// --status and --kill.
func acceptingClient(a *args.Arguments, plan *launcher.Plan, log *sparklog.Logger) (cluster.Client, error) {
	target := cluster.Target{Host: a.Host, Master: a.Master(), Settings: args.Texts(a.Firesteel.Keys), Log: log}
	if plan == nil {
		target.Conf = args.Texts(a.Conf)
	} else {
		target.Master, target.Conf = plan.Conf["spark.master"], plan.Conf
	}
	newClient, ok := clients[launcher.ManagerOf(target.Master, a.Host.Version)]
	switch {
	case !ok || plan != nil && plan.MainClass == "":
		return nil, diag.Refuse("there is no native client for the master %s", target.Master)
	case plan == nil && a.Operand == "":
		return nil, &args.UsageError{Message: "The id after --status or --kill is empty."}
	case plan != nil && plan.Incomplete != "":
		return nil, diag.Refuse("%s", plan.Incomplete)
	}
	if err := checkJVMOptions(a, target.Conf); err != nil {
		return nil, err
	}
	client, err := newClient(target)
	if err != nil {
		return nil, err
	}
	if err := client.Accept(plan); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// inertOptions start the JVM options that change nothing about a submission.
// Any other may: an agent, a trust store, a proxy, a Kerberos file.
var inertOptions = []string{
	"-Xm", "-Xss", "-Xshare", "-Xlog", "-XX:", "-verbose", "-server", "-ea", "--add-", "--enable-",
	"-Dspark.", "-Dlog4j", "-Dscala.", "-Dderby.", "-Dio.netty.", "-Djava.io.tmpdir=", "-Djava.awt.", "-Djava.library.path=",
	"-Djava.net.preferIPv4Stack=", "-Dfile.encoding=UTF-8", "-Duser.timezone=", "-Djava.security.egd=",
}

// checkJVMOptions refuses what only spark-submit's own JVM could honour.
func checkJVMOptions(a *args.Arguments, conf map[string]string) error {
	options, err := launcher.JVMOptions(a)
	if err != nil {
		return err
	}
	for _, option := range options {
		// Stock gives a --status call the driver's options only because it names no deploy mode.
		forDriver := option.Origin == a.Conf["spark.driver.extraJavaOptions"].Origin || option.Origin == a.Conf["spark.driver.defaultJavaOptions"].Origin
		if forDriver && !strings.HasPrefix(option.Text, "-Djavax.net.") && !strings.HasPrefix(option.Text, "-Djava.security.") {
			continue
		}
		// The YARN client reads this one itself.
		if strings.HasPrefix(option.Text, "-Djava.security.krb5.conf=") && a.Master() == "yarn" && !forDriver {
			continue
		}
		if !slices.ContainsFunc(inertOptions, func(prefix string) bool { return strings.HasPrefix(option.Text, prefix) }) {
			name, _, _ := strings.Cut(option.Text, "=")
			return diag.Refuse("%s has the JVM option %s", option.Origin, name)
		}
	}
	for key, value := range conf {
		if strings.Contains(value, "${system:") {
			return diag.Refuse("%s refers to a property of the JVM", key)
		}
	}
	return nil
}

// Options returns the command line's flags for waiting.
func Options(a *args.Arguments) cluster.Options {
	f := a.Firesteel
	return cluster.Options{Wait: f.Wait, KillOnSignal: f.KillOnSignal, Logs: f.Logs, StartTimeout: f.StartTimeout, Timeout: f.Timeout}
}
