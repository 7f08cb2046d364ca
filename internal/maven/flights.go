package maven

import (
	"context"
	"sync"
)

// flights does each key's work once, however many ask for it, and keeps the result.
type flights[K comparable, V any] struct{ calls sync.Map }

type flight[V any] struct {
	done  chan struct{}
	value V
	err   error
}

func (f *flights[K, V]) do(ctx context.Context, key K, work func() (V, error)) (V, error) {
	stored, running := f.calls.LoadOrStore(key, &flight[V]{done: make(chan struct{})})
	call := stored.(*flight[V])
	if !running {
		defer close(call.done)
		call.value, call.err = work()
		return call.value, call.err
	}
	select {
	case <-call.done:
		return call.value, call.err
	case <-ctx.Done():
		var none V
		return none, context.Cause(ctx)
	}
}
