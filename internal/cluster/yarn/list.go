package yarn

import (
	"context"
	"iter"

	"github.com/firesteel-spark/firesteel/internal/cluster"
	"github.com/firesteel-spark/firesteel/internal/hadoop/wire"
	"github.com/firesteel-spark/firesteel/internal/spark/sparkconf"
)

// List yields the user's applications of the type that a submission would have.
func (c *client) List(ctx context.Context, filter cluster.Filter) iter.Seq2[cluster.Status, error] {
	query := wire.Message(nil).Text(queryUsers, c.user.Short)
	if filter.RunID != "" {
		query = query.Text(queryTags, runTag(filter.RunID))
	} else {
		query = query.Text(queryTypes, applicationType(c.Settings()))
	}
	for _, phase := range filter.Phases {
		for _, state := range statesOf(phase) {
			query = query.Int(queryStates, state)
		}
	}
	return func(yield func(cluster.Status, error) bool) {
		rm := c.rm.fresh()
		defer rm.close()
		for r, err := range rm.applications(ctx, query) {
			if !yield(r.status(r.id), err) {
				return
			}
		}
	}
}

func applicationType(settings *sparkconf.Reader) string {
	return settings.String("spark.yarn.applicationType", "SPARK")
}

// statesOf returns the states in which an application may have a phase.
func statesOf(phase cluster.Phase) []int64 {
	switch phase {
	case cluster.Pending:
		return []int64{stateNew, stateNewSaving, stateSubmitted, stateAccepted}
	case cluster.Running:
		return []int64{stateRunning}
	case cluster.Succeeded:
		return []int64{stateFinished}
	default:
		return []int64{stateFinished, stateFailed, stateKilled}
	}
}
