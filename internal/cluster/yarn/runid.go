package yarn

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/diag"
	"github.com/firesteel-spark/firesteel/internal/storage"
)

// A run id rests on two things that happen only once. A rename makes a claim,
// which gives the run's next generation an application id. And a ResourceManager
// takes an application id once, whoever sends it. So any caller may complete a
// claim with files of its own, and nobody needs to know whether its maker is alive.
// A generation is followed by another only when its application has ended.
//
// Later releases must keep reading this layout, which docs/yarn.md describes:
//
//	.firesteel-runs/HASH/GENERATION/APPLICATION_ID.DIGEST
//	.firesteel-runs/HASH/GENERATION/submitted
const (
	runsFolder    = ".firesteel-runs"
	submittedMark = "submitted"
	runTagPrefix  = "firesteel-run-"
	// The rest of a tag with this prefix is added to the name of the staging
	// folder. Only a caller that completes another's claim has one.
	stagingTagPrefix = "firesteel-staging"
)

// claimGrace is how long a claim's maker has to itself. It only saves uploads.
const claimGrace = time.Second

func runHash(runID string) string {
	sum := sha256.Sum256([]byte(runID))
	return fmt.Sprintf("%x", sum[:16])
}

func runTag(runID string) string { return runTagPrefix + runHash(runID) }

type claim struct {
	generation int
	id         appID
	digest     string
	// submitted means that a ResourceManager has known the application.
	submitted bool
}

func (j *job) runDir() storage.Path {
	return j.files.Qualify(j.stagingRoot).Parent().Join(runsFolder, runHash(j.runID))
}

func (j *job) claimDir(generation int) storage.Path { return j.runDir().Join(strconv.Itoa(generation)) }

// latestClaim returns nil if the run id is new.
func (j *job) latestClaim(ctx context.Context) (*claim, error) {
	entries, err := j.files.List(ctx, j.runDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	latest := 0
	for _, entry := range entries {
		generation, _ := strconv.Atoi(entry.Path.Name()) // Other names are claims in the making.
		latest = max(latest, generation)
	}
	if latest == 0 {
		return nil, nil
	}
	return j.readClaim(ctx, latest)
}

func (j *job) readClaim(ctx context.Context, generation int) (*claim, error) {
	entries, err := j.files.List(ctx, j.claimDir(generation))
	if err != nil {
		return nil, err
	}
	c := &claim{generation: generation}
	for _, entry := range entries {
		name, digest, _ := strings.Cut(entry.Path.Name(), ".")
		if id, err := parseID(name); err == nil {
			c.id, c.digest = id, digest
		}
		c.submitted = c.submitted || name == submittedMark
	}
	if c.id == (appID{}) {
		return nil, diag.Hint(fmt.Errorf("the claim %s names no application", j.claimDir(generation)), "delete it if no job with this run id is running")
	}
	return c, nil
}

// makeClaim returns the claim of a generation: this job's, or that of a caller that was quicker.
func (j *job) makeClaim(ctx context.Context, generation int) (*claim, error) {
	draft := j.runDir().Join("draft-" + j.id.String())
	err := j.files.MkdirAll(ctx, draft.Join(j.id.String()+"."+j.digest), 0o700)
	if err == nil {
		err = j.files.Rename(ctx, draft, j.claimDir(generation))
	}
	if err == nil {
		return &claim{generation: generation, id: j.id, digest: j.digest}, nil
	}
	_, _ = j.removeAll(ctx, draft) // A draft that is left behind counts for nothing.
	if !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("claiming the run id: %w", err)
	}
	return j.readClaim(ctx, generation)
}

// startOnce is start for a job with a run id.
func (j *job) startOnce(ctx context.Context, found preflight) (*driver, error) {
	c, err := j.currentClaim(ctx, found.claim)
	if err != nil {
		return nil, err
	}
	d, err := j.fulfil(ctx, c, found)
	if err == nil && !c.submitted {
		// Without the mark, a job that YARN has forgotten runs again under its old application id.
		_ = j.files.MkdirAll(ctx, j.claimDir(c.generation).Join(submittedMark), 0o700)
	}
	return d, err
}

// currentClaim returns the latest claim, or a new one if that has failed or is forgotten.
func (j *job) currentClaim(ctx context.Context, latest *claim) (c *claim, err error) {
	generation := 1
	if latest != nil {
		app, err := j.rm.reportOrUnknown(ctx, latest.id)
		if err != nil {
			return nil, err
		}
		phase := app.phase()
		if forgotten := phase == cluster.Gone && latest.submitted; !forgotten {
			if err := j.checkDigest(latest); err != nil || phase != cluster.Failed && phase != cluster.Killed {
				return latest, err
			}
		}
		generation = latest.generation + 1
	}
	if c, err = j.makeClaim(ctx, generation); err != nil {
		return nil, err
	}
	return c, j.checkDigest(c)
}

func (j *job) checkDigest(c *claim) error {
	if c.digest == j.digest {
		return nil
	}
	err := fmt.Errorf("the run id %q belongs to %s, which has another application or other arguments", j.runID, c.id)
	return diag.Hint(cluster.Mark(err, cluster.ErrAlreadyExists), "give this job a run id of its own")
}

// fulfil returns the driver of a claim, which it submits unless another caller does.
func (j *job) fulfil(ctx context.Context, c *claim, found preflight) (*driver, error) {
	suffix := ""
	j.ownTags = []string{runTag(j.runID)}
	if c.id != j.id {
		app, err := j.awaitClaim(ctx, c.id, claimGrace)
		if err != nil {
			return nil, err
		} else if app.state != unknownID {
			return j.attach(c.id, app), nil
		}
		suffix = "-" + strings.ToLower(rand.Text()[:10])
		j.ownTags = append(j.ownTags, stagingTagPrefix+suffix)
	}
	j.id, j.staging = c.id, j.stagingRoot.Join(c.id.String()+suffix)
	d, err := j.start(ctx, found)
	switch {
	case err == nil && stagingSuffix(d.report) != suffix:
		d.removeStaging(ctx)
		d.staging = j.stagingOf(c.id, d.report)
	case err == nil && suffix != "":
		_, _ = j.removeAll(ctx, j.stagingRoot.Join(c.id.String())) // What the claim's maker left.
	case err != nil && ctx.Err() == nil && !errors.Is(err, cluster.ErrOutcomeUnknown) && !errors.Is(err, cluster.ErrRetryable):
		// Another caller's submission makes the ResourceManager reject this one, and may delete its files.
		if app, lookupErr := j.awaitClaim(ctx, c.id, 0); lookupErr == nil && app.state != unknownID && stagingSuffix(app) != suffix {
			return j.attach(c.id, app), nil
		}
	}
	return d, err
}

// awaitClaim returns the report of an application that another caller may be
// submitting, once it is admitted, or if it is still unknown after grace.
func (j *job) awaitClaim(ctx context.Context, id appID, grace time.Duration) (report, error) {
	for pause := (backoff{next: 5 * time.Millisecond, longest: 200 * time.Millisecond, start: time.Now(), timeout: grace}); ; {
		app, err := j.rm.reportOrUnknown(ctx, id)
		if unknown := app.state == unknownID; err != nil || unknown && pause.expired() || !unknown && !app.admitting() {
			return app, err
		}
		if err := pause.sleep(ctx); err != nil {
			return app, err
		}
	}
}

func (j *job) attach(id appID, app report) *driver {
	j.Log.Info(sparkLogger, "The run id belongs to %s, so nothing new is submitted", id)
	j.Log.Info(hadoopLogger, "Submitted application %s", id)
	d := j.newDriver(id, j.monitoring)
	d.report, d.staging = app, j.stagingOf(id, app)
	return d
}

func (j *job) stagingOf(id appID, app report) *storage.Path {
	return j.monitoring.stagingToDelete(j.stagingRoot.Join(id.String() + stagingSuffix(app)))
}

func stagingSuffix(app report) string {
	for _, tag := range app.tags {
		if suffix, ok := strings.CutPrefix(tag, stagingTagPrefix); ok && !strings.Contains(suffix, "/") {
			return suffix
		}
	}
	return ""
}
