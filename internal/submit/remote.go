package submit

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/java/uri"
	"github.com/firesteel-spark/firesteel/internal/storage"
	"github.com/firesteel-spark/firesteel/launcher"
)

// completePlan makes an Incomplete plan for YARN or Kubernetes again, this time
// with the remote file systems at hand. It only reads. The plan may stay Incomplete.
func (c *Call) completePlan(ctx context.Context) error {
	if c.Plan.Incomplete == "" || c.Plan.Manager != launcher.YARN && c.Plan.Manager != launcher.Kubernetes {
		return nil
	}
	target, err := c.target()
	if err != nil {
		return err
	}
	remote := &remoteFiles{ctx: ctx, fileSystems: fileSystems{target: target}}
	defer remote.close()
	plan, err := launcher.PrepareWith(c.amended(), remote, c.PackageJars...)
	switch {
	case !remote.used: // Something else is missing, which the first plan names.
		return nil
	case err != nil || ctx.Err() != nil:
		// An option of the JVM might have led stock to other files.
		return cmp.Or(context.Cause(ctx), target.CheckJVM(hadoop.JVMOptions), err)
	}
	c.Plan = plan
	return nil
}

// remoteFiles implements launcher.RemoteFiles.
type remoteFiles struct {
	fileSystems
	ctx  context.Context
	used bool
}

// locate returns a path that the native stores can reach.
func (r *remoteFiles) locate(name string) (storage.Path, error) {
	r.used = true
	u, err := uri.Parse(name)
	p := storage.Path{Scheme: u.Scheme, Authority: u.Authority, Path: u.Path()}.Join()
	if err = cmp.Or(err, r.connect()); err == nil {
		err = r.fs.Check(p)
	}
	if err != nil {
		// Only its text, so that a missing keytab cannot pass for a missing jar.
		err = errors.New(reasonOf(err).Error())
	}
	return p, err
}

// reasonOf strips a refusal to its reason, since the plan's own says that a JVM is needed.
func reasonOf(err error) error {
	if refusal, ok := errors.AsType[*diag.NeedsJVM](err); ok {
		return errors.New(refusal.Reason)
	}
	return err
}

func (r *remoteFiles) Glob(name string) ([]string, error) {
	pattern, err := r.locate(name)
	if err != nil {
		return nil, err
	}
	matches, err := r.fs.Glob(r.ctx, pattern)
	if err == nil && len(matches) == 0 {
		err = fs.ErrNotExist
	}
	var names []string
	for _, match := range matches {
		if p := match.Path; !match.Mode.IsDir() {
			names = append(names, uri.New(p.Scheme, p.Authority, p.Path, false).String())
		}
	}
	return names, reasonOf(err)
}

// rangeSize holds the whole manifest of most jars.
const rangeSize = 64 << 10

func (r *remoteFiles) Open(name string) (io.ReadCloser, error) {
	p, err := r.locate(name)
	if err != nil {
		return nil, err
	}
	info, err := r.fs.Stat(r.ctx, p)
	return io.NopCloser(bufio.NewReaderSize(io.NewSectionReader(remoteFile{r, p}, 0, info.Size), rangeSize)), reasonOf(err)
}

// remoteFile asks the store for each range that is read.
type remoteFile struct {
	*remoteFiles
	path storage.Path
}

func (f remoteFile) ReadAt(p []byte, offset int64) (int, error) {
	content, err := f.fs.OpenRange(f.ctx, f.path, offset, int64(len(p)))
	if err != nil {
		return 0, reasonOf(err)
	}
	defer content.Close()
	return io.ReadFull(content, p)
}
