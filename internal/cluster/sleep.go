package cluster

import (
	"context"
	"time"
)

// Sleep pauses between two polls or tries. It fails only if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
