package env

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/release"
)

// noTerminalOption is what Spark's scripts give Beeline in the background.
const noTerminalOption = " -Djline.terminal=jline.UnsupportedTerminal"

// A Process is what Load starts from.
type Process struct {
	// Environ has NAME=value entries.
	Environ []string
	// Dir is the absolute working directory. If it is empty, it is this program's.
	Dir string
	// Program is the path of the running program, which may be inside a Spark
	// home or a Python environment.
	Program string
	// NoSearch keeps Load from looking for a Spark in Python and on PATH.
	NoSearch bool
	// Background is true if the process has neither a terminal's foreground nor
	// a pipe to read from.
	Background bool
	// Stdout and Stderr receive what spark-env.sh prints. They may be nil.
	Stdout, Stderr io.Writer
}

// Load finds Spark and runs its spark-env.sh. It is no error if there is no
// Spark: Home and Version are then empty.
func Load(p Process) (*Host, error) { return LoadContext(context.Background(), p) }

// LoadContext is Load with a context. When that ends, spark-env.sh or the Python
// that is being asked for Spark is killed with its children, and the error wraps
// the context's cause.
func LoadContext(ctx context.Context, p Process) (*Host, error) {
	h := &Host{Vars: ParseVars(p.Environ), program: p.Program, stdout: p.Stdout, stderr: p.Stderr}
	if err := h.enter(p.Dir); err != nil {
		return nil, err
	}
	if h.Vars["SPARK_HOME"] == "" {
		if home := h.findHome(ctx, p); home != "" {
			h.Vars["SPARK_HOME"] = home
		} else if ctx.Err() != nil {
			return nil, fmt.Errorf("looking for Spark: %w", context.Cause(ctx))
		}
	}
	h.readDirs()
	if h.Vars["SPARK_ENV_LOADED"] == "" && h.ConfDir != "" {
		h.Vars["SPARK_ENV_LOADED"], h.Vars["SPARK_CONF_DIR"] = "1", h.ConfDir
		if script := h.Abs(h.ConfDir + "/spark-env.sh"); fileutil.IsRegular(script) {
			if err := h.source(ctx, script); err != nil {
				return nil, err
			}
			h.readDirs()
		}
	}
	h.identify()
	h.loadAccount, h.loadClassScript = h.accountOnce(), sync.OnceValue(h.findClassScript)
	if p.Background {
		h.Vars["SPARK_BEELINE_OPTS"] += noTerminalOption
	}
	return h, nil
}

// enter sets the working directory. A JVM sees it with links resolved.
func (h *Host) enter(dir string) (err error) {
	if !filepath.IsAbs(dir) {
		dir, err = filepath.Abs(dir)
	}
	if err == nil {
		h.Dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return diag.Hint(fmt.Errorf("Could not determine current working directory: %w", err), "it may have been deleted: cd to one that exists")
	}
	h.Vars["PWD"] = dir
	return nil
}

func (h *Host) readDirs() {
	h.Home, h.ConfDir = h.Vars["SPARK_HOME"], h.Vars["SPARK_CONF_DIR"]
	if h.ConfDir == "" && h.Home != "" {
		h.ConfDir = h.Home + "/conf"
	}
}

// identify reads the release from the name of the spark-core jar, since a pip
// install has no RELEASE file.
func (h *Host) identify() {
	h.Scala = cmp.Or(h.Vars["SPARK_SCALA_VERSION"], "2.13")
	h.jarsDir, h.jarNames = h.Jars()
	name, ok := strings.CutPrefix(filepath.Base(h.Jar("spark-core_")), "spark-core_")
	if !ok {
		return
	}
	h.Scala, h.Version, _ = strings.Cut(strings.TrimSuffix(name, ".jar"), "-")
	if h.Vars["SPARK_SCALA_VERSION"] == "" || release.OneScala.In(h.Version) {
		h.Vars["SPARK_SCALA_VERSION"] = h.Scala
	}
}
