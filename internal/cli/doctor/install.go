package doctor

import (
	"context"
	"os"
	"path/filepath"

	"github.com/firesteel-spark/firesteel/args"
	"github.com/firesteel-spark/firesteel/internal/cli/install"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
)

func installed(_ context.Context, a *args.Arguments) Finding {
	host := a.Host
	if host.Home == "" || host.Version == "" {
		return Finding{}
	}
	home := host.Abs(host.Home)
	script := filepath.Join(home, "bin", "spark-submit")
	if _, ours := install.Identify(script); ours {
		return found(Fail, "%s is Firesteel, but sbin/spark-daemon.sh runs that file with bash", script).
			advise("put Spark's script back, and use --install")
	}
	switch state, err := install.Inspect(home); {
	case err != nil:
		return failed(Fail, err)
	case !fileutil.IsRegular(state.Program):
		return found(Fail, "%s is missing", state.Program).advise("install Spark again")
	case state.Undone():
		return found(Fail, "undone: %s is Spark's script again, as after an upgrade", state.Program).
			advise("run --install again, or --uninstall to stay with Spark's script")
	case !state.Installed:
		return found(OK, "not installed: the scripts of this Spark home run without Firesteel until --install")
	case state.Kept == "":
		return found(Warn, "%s is Firesteel %s, but Spark's script is gone, so --uninstall cannot work", state.Program, state.Release).
			advise("install Spark again, then run --install")
	case state.Overtaken(host.Build()):
		return found(Warn, "%s is Firesteel %s, but --uninstall would put back the script of Spark %s", state.Program, state.Release, state.KeptSpark).
			advise("install Spark %s again, then run --install", host.Build())
	default:
		return found(OK, "%s is Firesteel %s", state.Program, state.Release)
	}
}

// onPath tells what a caller such as Airflow gets, which runs the bare name.
func onPath(_ context.Context, a *args.Arguments) Finding {
	host := a.Host
	path, err := host.LookPath("spark-submit")
	if err != nil {
		return found(OK, "has no spark-submit")
	}
	if release, ours := install.Identify(path); ours {
		return found(OK, "%s is Firesteel %s", path, release)
	}
	switch {
	case host.Home != "" && sameFile(path, host.Abs(host.Home+"/bin/spark-submit")):
		return found(OK, "%s is the script of this Spark home", path)
	case fileutil.IsRegular(filepath.Join(filepath.Dir(path), "find_spark_home.py")):
		return found(OK, "%s is pip's copy of Spark's script; unless SPARK_HOME is set, it first starts Python to find the home", path)
	default:
		return found(Warn, "%s is neither Firesteel nor in this Spark home", path).advise("unless SPARK_HOME is set, it may start another Spark")
	}
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
