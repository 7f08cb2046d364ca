package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/clock"
	"github.com/firesteel-spark/firesteel/internal/cluster/yarn/aggregated"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// A logFormat is where NodeManagers put the aggregated logs of one format.
type logFormat struct {
	root storage.Path
	// suffix names the folder under each user's, and oldSuffix does so before Hadoop 3.3.
	suffix, oldSuffix string
}

// logFormats returns at least one format. The NodeManagers write the first.
func logFormats(conf *hadoop.Conf) (formats []logFormat) {
	names := sparkconf.SplitList(conf.Get("yarn.log-aggregation.file-formats", ""))
	if len(names) == 0 {
		names = []string{"TFile"}
	}
	root, suffix := conf.Get("yarn.nodemanager.remote-app-log-dir", "/tmp/logs"), conf.Get("yarn.nodemanager.remote-app-log-dir-suffix", "logs")
	for _, name := range names {
		own := "yarn.log-aggregation." + name + ".remote-app-log-dir"
		formats = append(formats, logFormat{
			root:      storage.ParsePath(cmp.Or(conf.Get(own, ""), root)),
			suffix:    cmp.Or(conf.Get(own+"-suffix", ""), suffix+"-"+strings.ToLower(name)),
			oldSuffix: suffix,
		})
	}
	return formats
}

// folders are those that may hold an application's files, one for each node.
func (f logFormat) folders(user string, id appID) []storage.Path {
	const buckets = 10000
	return []storage.Path{
		f.root.Join(user, "bucket-"+f.suffix, fmt.Sprintf("%04d", id.serial%buckets), id.String()),
		f.root.Join(user, f.suffix, id.String()),
		f.root.Join(user, f.oldSuffix, id.String()),
	}
}

// copyAggregated copies the rest of an attempt's logs, which its NodeManager
// failed to serve with nodeErr. It waits while the upload is under way.
func (l *logReader) copyAggregated(ctx context.Context, a *attemptLog, nodeErr error, to func(file string) io.Writer) error {
	// Under rolling aggregation, one file is not yet all of them.
	interval, _ := l.hadoop.Int("yarn.nodemanager.log-aggregation.roll-monitoring-interval-seconds", 0)
	for start := time.Now(); ; {
		lookup, cancel := context.WithTimeout(ctx, lookupTimeout)
		app, err := l.rm.report(lookup, l.id)
		cancel()
		if err != nil || !app.ended() || !app.aggregating && !l.hadoop.Bool("yarn.log-aggregation-enable", false) {
			return nodeErr
		}
		found, err := l.readAggregated(ctx, app.user, a, to)
		last := !app.aggregating || time.Since(start) > aggregationTimeout
		switch {
		case found && err == nil && (last || interval <= 0):
			return nil
		case last || errors.Is(err, fs.ErrPermission) || needsJVM(err) || clock.Sleep(ctx, logPollInterval) != nil:
			if err == nil {
				return fmt.Errorf("%w, and no aggregated file has it", nodeErr)
			}
			return fmt.Errorf("%s, and %w", nodeErr.Error(), withoutRefusal(err))
		}
	}
}

// readAggregated copies what the aggregated files hold beyond a.copied. A log
// may lie in several pieces, which follow each other.
func (l *logReader) readAggregated(ctx context.Context, user string, a *attemptLog, to func(file string) io.Writer) (found bool, err error) {
	files, err := l.listAggregated(ctx, user, a.host)
	if err != nil {
		return false, err
	}
	offsets := map[string]int64{}
	copyPiece := func(name string, size int64, content io.Reader) error {
		if found = true; !slices.Contains(logFiles(), name) {
			return nil
		}
		start := offsets[name]
		offsets[name] += size
		if a.copied[name] >= offsets[name] {
			return nil
		}
		skip := max(a.copied[name]-start, 0)
		if _, err := io.CopyN(io.Discard, content, skip); err != nil {
			return err
		}
		n, err := io.CopyN(to(name), content, size-skip)
		a.copied[name] = start + skip + n
		return err
	}
	for _, info := range files {
		file := aggregated.File{Size: info.Size, Open: func(offset, length int64) (io.ReadCloser, error) {
			return l.files.OpenRange(ctx, info.Path, offset, length)
		}}
		if err := file.Walk(a.container, copyPiece); err != nil {
			return found, fmt.Errorf("%s: %w", info.Path, err)
		}
	}
	return found, nil
}

// listAggregated returns the finished files of a host, or of all if it is not known, oldest first.
func (l *logReader) listAggregated(ctx context.Context, user, host string) (files []storage.Info, err error) {
	var folders []storage.Path
	for _, format := range logFormats(l.hadoop) {
		folders = append(folders, format.folders(user, l.id)...)
	}
	for _, folder := range distinct(folders) {
		entries, err := l.files.List(ctx, l.files.Qualify(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			// A file is named HOST_PORT, with more after it under rolling aggregation.
			name := entry.Path.Name()
			unfinished := entry.Size == 0 || strings.HasSuffix(name, ".tmp") || strings.HasSuffix(name, "-checksum")
			if !unfinished && !entry.Mode.IsDir() && !strings.HasPrefix(name, ".") && (host == "" || strings.HasPrefix(name, host+"_")) {
				files = append(files, entry)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b storage.Info) int { return a.ModTime.Compare(b.ModTime) })
	return files, nil
}
