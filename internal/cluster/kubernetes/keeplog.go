package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/cluster/kubernetes/kubeapi"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/fileutil"
	"github.com/firesteel-spark/firesteel/internal/machine"
)

// keepLogTimeout bounds the copy of a log, which a kubelet rotates at 10 MiB by default.
const keepLogTimeout = 5 * time.Minute

// kubeletRestartTimeout is how long a log that is out of reach is asked for again.
const kubeletRestartTimeout = 15 * time.Second

// keepLog copies a failed driver's log to this machine, since it goes with the pod.
// The pod may be replaced only after that, or if the cluster has lost the log already.
func (c *client) keepLog(ctx context.Context, failed *pod) error {
	if !failed.hasLog() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, keepLogTimeout)
	defer cancel()
	log, unread := c.openLog(ctx, failed)
	if unread == nil {
		defer log.Close()
	}
	refuse := func(cause error, advice string) error {
		err := fmt.Errorf("cannot keep the log of the failed driver %s: %w", failed.id(), cause)
		return diag.Hint(err, "%s; --kill %s frees the run id, and deletes the log", advice, failed.id())
	}
	// The log is asked for by name, and another caller may have replaced the pod.
	switch current, err := c.refresh(ctx, failed); {
	case err != nil || current.deleted:
		return err
	case logIsLost(failed, unread):
		c.Log.Printf("warning: the failed driver %s is replaced, and the cluster no longer has its log: %v", failed.id(), unread)
		return nil
	case kubeapi.Of(unread).Retryable():
		return refuse(cluster.Mark(unread, cluster.ErrRetryable), "try again when its node answers")
	case unread != nil:
		return refuse(unread, "a retry needs get on pods/log")
	}
	path, err := c.writeLog(failed, log)
	if err != nil {
		return refuse(cluster.Mark(err, cluster.ErrRetryable), "XDG_STATE_HOME names the folder")
	}
	c.Log.Printf("the failed driver %s is replaced, and its log is kept in %s", failed.id(), path)
	return nil
}

// logIsLost reports whether a request for a pod's log has failed for good: its node
// or its container has been removed, or the cluster has given up its node.
func logIsLost(p *pod, err error) bool {
	code := kubeapi.Of(err).Code
	return code == http.StatusNotFound || code == http.StatusBadRequest || code >= http.StatusInternalServerError && p.disruption() != ""
}

func (c *client) openLog(ctx context.Context, p *pod) (log io.ReadCloser, err error) {
	giveUp := time.Now().Add(kubeletRestartTimeout)
	for range (clock.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second}).Attempts(ctx) {
		log, err = c.api.Log(ctx, p.ref(), p.driver().Name, time.Time{}, false)
		if !kubeapi.Of(err).Retryable() || logIsLost(p, err) || time.Now().After(giveUp) {
			break
		}
	}
	return log, err
}

// writeLog uses the user's state folder, or a temporary one where the home is read-only.
func (c *client) writeLog(p *pod, log io.Reader) (path string, err error) {
	var dirs []string
	if state := machine.StateDir(c.Host); state != "" {
		dirs = append(dirs, filepath.Join(state, "logs"))
	}
	dirs = append(dirs, filepath.Join(c.Host.Abs(cmp.Or(c.Host.Vars["TMPDIR"], "/tmp")), "firesteel-logs-"+strconv.Itoa(os.Getuid())))
	for _, dir := range dirs {
		if unusable := fileutil.MkdirPrivate(dir); unusable != nil {
			err = errors.Join(err, unusable)
			continue
		}
		path = filepath.Join(dir, filepath.Base(p.Metadata.UID)+".log")
		return path, fileutil.Replace(path, 0o600, func(file *os.File) error {
			masked := c.Redactor.JobLog(file)
			_, err := io.Copy(masked, log)
			return errors.Join(err, masked.Close())
		})
	}
	return "", err
}
