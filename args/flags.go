package args

import (
	"fmt"
	"time"

	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// grammar is the union of the flags of all releases, and ours. To add a flag,
// add a field: a *string, a []string, a bool or an encoding.TextUnmarshaler. The
// tags group, placeholder, short, help and hidden describe it, and these say
// what becomes of its value:
//
//	key:   the setting that it overrides, or for our flags spark.firesteel.<key>
//	var:   the environment variable that comes after flags and settings
//	conf:  it is the same as --conf with that key, so the later of the two wins
//	paths: it is a list of files, resolved against the working directory
type grammar struct {
	Master     *string `group:"Application" placeholder:"URL" key:"spark.master" var:"MASTER" help:"Where to run: local[N], spark://HOST:PORT, yarn or k8s://https://HOST:PORT. Default: local[*]."`
	DeployMode *string `group:"Application" placeholder:"MODE" key:"spark.submit.deployMode" var:"DEPLOY_MODE" help:"Where the driver runs: client (here, the default) or cluster."`
	Remote     *string `group:"Application" placeholder:"URL" key:"spark.remote" var:"SPARK_REMOTE" help:"Spark Connect server to use, sc://HOST:PORT, in place of a master."`
	Class      *string `group:"Application" placeholder:"CLASS" help:"Main class. Default: the Main-Class of the jar."`
	Name       *string `group:"Application" placeholder:"NAME" key:"spark.app.name" help:"Name shown by the cluster."`

	Jars            *string `group:"Dependencies" placeholder:"LIST" key:"spark.jars" paths:"" help:"Jars for the driver and the executors."`
	PyFiles         *string `group:"Dependencies" placeholder:"LIST" key:"spark.submit.pyFiles" paths:"" help:"Python files, zips and eggs for PYTHONPATH."`
	Files           *string `group:"Dependencies" placeholder:"LIST" key:"spark.files" paths:"" help:"Files for each executor's working directory; FILE#NAME renames one."`
	Archives        *string `group:"Dependencies" placeholder:"LIST" key:"spark.archives" paths:"" help:"Archives to unpack there."`
	Packages        *string `group:"Dependencies" placeholder:"LIST" key:"spark.jars.packages" help:"Maven artifacts, GROUP:NAME:RELEASE, to fetch with all they need."`
	ExcludePackages *string `group:"Dependencies" placeholder:"LIST" key:"spark.jars.excludes" help:"Artifacts, GROUP:NAME, to leave out of those."`
	Repositories    *string `group:"Dependencies" placeholder:"LIST" key:"spark.jars.repositories" help:"More Maven repositories to search."`

	Conf                []string `group:"Settings" placeholder:"KEY=VALUE" short:"c" help:"One Spark setting. Repeatable."`
	PropertiesFile      *string  `group:"Settings" placeholder:"FILE" help:"Settings to read in place of spark-defaults.conf."`
	ExtraPropertiesFile []string `group:"Settings" placeholder:"FILE" help:"Settings that override those of other files. Repeatable."`
	LoadSparkDefaults   bool     `group:"Settings" help:"Read spark-defaults.conf beneath --properties-file too."`

	DriverMemory           *string `group:"Driver" placeholder:"SIZE" conf:"spark.driver.memory" key:"spark.driver.memory" var:"SPARK_DRIVER_MEMORY" help:"Heap of the driver, such as 2g. Default: 1g."`
	DriverCores            *string `group:"Driver" placeholder:"N" key:"spark.driver.cores" help:"Cores of the driver in cluster mode."`
	DriverJavaOptions      *string `group:"Driver" placeholder:"TEXT" conf:"spark.driver.extraJavaOptions" help:"JVM options of the driver, except -Xmx."`
	DriverClassPath        *string `group:"Driver" placeholder:"PATH" conf:"spark.driver.extraClassPath" help:"Entries for the front of the driver's class path."`
	DriverDefaultClassPath *string `group:"Driver" placeholder:"PATH" conf:"spark.driver.defaultExtraClassPath" help:"Entries that follow those."`
	DriverLibraryPath      *string `group:"Driver" placeholder:"PATH" conf:"spark.driver.extraLibraryPath" help:"Folders of native libraries for the driver."`
	Supervise              bool    `group:"Driver" help:"Standalone cluster mode: restart a driver that fails."`

	ExecutorMemory     *string `group:"Executors" placeholder:"SIZE" key:"spark.executor.memory" var:"SPARK_EXECUTOR_MEMORY" help:"Heap of each executor. Default: 1g."`
	ExecutorCores      *string `group:"Executors" placeholder:"N" key:"spark.executor.cores" var:"SPARK_EXECUTOR_CORES" help:"Cores of each executor."`
	NumExecutors       *string `group:"Executors" placeholder:"N" key:"spark.executor.instances" help:"YARN and Kubernetes: how many executors to start."`
	TotalExecutorCores *string `group:"Executors" placeholder:"N" key:"spark.cores.max" help:"Standalone: cores of all executors together."`
	Queue              *string `group:"Executors" placeholder:"NAME" key:"spark.yarn.queue" help:"YARN: the queue."`

	Principal *string `group:"Identity" placeholder:"NAME" key:"spark.kerberos.principal" help:"Kerberos principal to log in as."`
	Keytab    *string `group:"Identity" placeholder:"FILE" key:"spark.kerberos.keytab" help:"Keytab of that principal."`
	ProxyUser *string `group:"Identity" placeholder:"NAME" help:"User to act as. Not with --principal."`

	Status     *string `group:"Actions" placeholder:"ID" help:"Print the state of a submission in cluster mode."`
	Kill       *string `group:"Actions" placeholder:"ID" help:"End such a submission."`
	Verbose    bool    `group:"Actions" short:"v" help:"Print the arguments and the plan, then run the job."`
	Version    bool    `group:"Actions" help:"Print the Spark release."`
	Help       bool    `group:"Actions" short:"h" help:"Print this text."`
	UsageError bool    `hidden:""`

	Requirements *string  `group:"Firesteel" placeholder:"FILE" key:"requirements" help:"Ship the Python packages of a requirements file, a pyproject.toml or a PEP 723 script."`
	DryRun       bool     `group:"Firesteel" help:"Print what would happen, the plan and the java command. Run nothing."`
	JSON         bool     `group:"Firesteel" help:"Print JSON on stdout: a line for each state of a job, or the dry run."`
	Manifests    bool     `group:"Firesteel" help:"With --dry-run on Kubernetes: print only the objects, unmasked, for kubectl apply."`
	Route        *string  `group:"Firesteel" placeholder:"ROUTE" key:"route" help:"How to run it: auto (the default), native, jvm or direct."`
	Wait         bool     `group:"Firesteel" key:"wait" help:"Cluster mode: stay to the end, and exit 0 only if the driver succeeded."`
	StartTimeout duration `group:"Firesteel" placeholder:"TIME" key:"startTimeout" help:"Wait, and kill the submission if it is not running by then. Exits 124."`
	Timeout      duration `group:"Firesteel" placeholder:"TIME" key:"timeout" help:"Wait, and kill the submission if it has not ended by then. Exits 124."`
	KillOnSignal bool     `group:"Firesteel" key:"killOnSignal" help:"Kill the submission on SIGINT or SIGTERM."`
	Logs         bool     `group:"Firesteel" key:"logs" help:"Wait, and stream the driver's log."`
	Quiet        bool     `group:"Firesteel" key:"quiet" help:"Cluster mode: print only changes of state, warnings and errors."`
	RunID        *string  `group:"Firesteel" placeholder:"ID" key:"runId" help:"YARN and Kubernetes: submit only if no live or successful job has this id."`
	Tail         *string  `group:"Firesteel" placeholder:"N" help:"With --status: print the last N lines of the driver's log."`
	List         bool     `group:"Firesteel" help:"List your jobs. --name GLOB, --run-id and --state narrow it."`
	State        []string `group:"Firesteel" placeholder:"PHASE" help:"With --list: pending, running, succeeded, failed or killed. Repeatable."`
	Warm         bool     `group:"Firesteel" help:"Run this job, or a built-in one, and record a class archive that speeds up later starts."`
	Spare        bool     `group:"Firesteel" key:"spare" help:"Local master: use a waiting JVM if there is one, and leave one for the next run."`
	StopSpares   bool     `group:"Firesteel" help:"End your waiting JVMs."`
	Doctor       bool     `group:"Firesteel" help:"Check Spark, Java, Python, the install and the master."`
	Install      bool     `group:"Firesteel" help:"Put Firesteel behind the scripts of the Spark home."`
	Uninstall    bool     `group:"Firesteel" help:"Undo --install."`
	Completion   *string  `group:"Firesteel" placeholder:"SHELL" help:"Print a completion script for bash, zsh or fish."`
}

// A duration is written as Go writes one, or as Spark does. A number is seconds.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		parsed, err = sparkconf.ParseDuration(string(text), time.Second)
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf("should be a time such as 90s, 15m or 2h, but was %q", text)
	}
	*d = duration(parsed)
	return nil
}

// FlagInfo describes a flag, for help, completion and manuals.
//
// Deprecated: only for Firesteel's own use.
type FlagInfo struct {
	// Name and Short have no dashes. Short may be empty.
	Name, Short string
	// Placeholder names the value, and is empty for a switch.
	Placeholder string
	// Key is the setting that does the same, if there is one.
	Key         string
	Group, Help string
}

// Flags lists the flags of all supported releases, and Firesteel's.
//
// Deprecated: only for Firesteel's own use.
func Flags() []FlagInfo {
	var infos []FlagInfo
	for _, flag := range newFlagSet().list {
		if tag := flag.Tag; !tag.Has("hidden") {
			infos = append(infos, FlagInfo{
				Name: flag.Name, Short: tag.Get("short"), Placeholder: tag.Get("placeholder"), Key: keyOf(flag), Group: tag.Get("group"), Help: tag.Get("help"),
			})
		}
	}
	return infos
}

func keyOf(flag *flagDef) string {
	switch key := flag.Tag.Get("key"); {
	case key == "":
		return flag.Tag.Get("conf")
	case ours(flag):
		return ourPrefix + key
	default:
		return key
	}
}
