package maven

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A prefetcher downloads in parallel the POMs that the traversal is likely to ask
// for. It ignores conflicts and errors, and has no say in the result.
type prefetcher struct {
	// loader is its own, since it matters to the traversal who reads a POM first.
	loader   *loader
	excluded []module
	started  sync.Map
	count    atomic.Int64
	running  sync.WaitGroup
}

// ancestry is what the POMs on a path impose, as far as the prefetcher heeds it.
type ancestry struct {
	managements []*management
	exclusions  [][]module
}

// prefetch sets out from root, and returns the function that ends the search.
func prefetch(ctx context.Context, s *store, system *system, root *model, excluded []module) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	p := &prefetcher{loader: &loader{store: s, system: system}, excluded: excluded}
	p.loader.prefetch = func(bom id) { p.start(ctx, bom, func(*model) {}) }
	p.explore(ctx, root, ancestry{})
	return func() {
		cancel()
		p.running.Wait()
	}
}

func (p *prefetcher) explore(ctx context.Context, m *model, above ancestry) {
	managements := above.managements
	if m.management != nil && len(managements) < maxManagers && !slices.Contains(managements, m.management) {
		managements = append(slices.Clip(managements), m.management)
	}
	for _, d := range m.dependencies {
		if !d.isNeeded() || d.matchesGlob(p.excluded) || slices.ContainsFunc(above.exclusions, d.matches) {
			continue
		}
		p.start(ctx, above.managed(d.id), func(child *model) {
			below := ancestry{managements, above.exclusions}
			if len(d.exclusions) > 0 && len(below.exclusions) < maxManagers {
				below.exclusions = append(slices.Clip(below.exclusions), d.exclusions)
			}
			if d.transitive {
				p.explore(ctx, child, below)
			}
		})
	}
}

func (a ancestry) managed(i id) id {
	for _, m := range a.managements {
		if version := m.version(i.module); version != "" {
			return id{i.module, version}
		}
	}
	return i
}

// start loads a model in the background, unless that has been done before.
func (p *prefetcher) start(ctx context.Context, i id, then func(*model)) {
	if _, seen := p.started.LoadOrStore(i, true); seen || p.count.Add(1) > maxNodes {
		return
	}
	p.running.Go(func() {
		if r, err := p.loader.load(ctx, i); err == nil && ctx.Err() == nil {
			then(r.model)
		}
	})
}
