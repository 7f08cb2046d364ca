package maven

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A scout fetches in parallel the POMs that the walk is likely to ask for. It
// ignores conflicts and errors, and has no say in the result.
type scout struct {
	store    *store
	system   *system
	excluded []module
	seen     sync.Map
	sent     atomic.Int64
	running  sync.WaitGroup
}

// start sets out from root, and returns the function that ends the search.
func (s *scout) start(ctx context.Context, root *model) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.explore(ctx, &visit{node: &node{model: root}}, nil)
	return func() {
		cancel()
		s.running.Wait()
	}
}

func (s *scout) explore(ctx context.Context, v *visit, exclusions []module) {
	for _, d := range v.node.model.dependencies {
		if d.asks(runtimeNeeds) == 0 || d.matchesGlob(s.excluded) || d.matches(exclusions) {
			continue
		}
		s.send(ctx, v.managed(d.id), func(m *model) {
			if d.transitive {
				s.explore(ctx, &visit{node: &node{model: m}, parent: v}, slices.Concat(exclusions, d.exclusions))
			}
		})
	}
}

// send loads a model in the background, unless that has been done before.
func (s *scout) send(ctx context.Context, i id, then func(*model)) {
	if _, seen := s.seen.LoadOrStore(i, true); seen || s.sent.Add(1) > maxNodes {
		return
	}
	s.running.Go(func() {
		loader := newLoader(s.store, s.system, func(bom id) { s.send(ctx, bom, func(*model) {}) })
		if m, _, err := loader.load(ctx, i); err == nil {
			then(m)
		}
	})
}
