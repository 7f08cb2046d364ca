package submit

import (
	"context"
	"errors"
	"fmt"
)

// Stopped is the error of a step that a timeout, a signal or the caller's
// context cut short.
type Stopped struct {
	// Cause is cluster.ErrStartTimeout, cluster.ErrTimeout or that of the context.
	Cause error
	// Err is what the step made of it.
	Err error
}

func (e *Stopped) Error() string {
	if errors.Is(e.Err, e.Cause) {
		return e.Err.Error()
	}
	return fmt.Sprintf("%v: %v", e.Cause, e.Err)
}

func (e *Stopped) Unwrap() []error { return []error{e.Cause, e.Err} }

// stopped marks the error of a step whose context has ended.
func stopped(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); err != nil && cause != nil {
		return &Stopped{cause, err}
	}
	return err
}

// Limit returns a context that ends with the earlier of the two timeouts.
func (c *Call) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return c.Options.Limit(ctx, c.request.Start)
}

// withDeadline runs a step under the one deadline, which began with the request.
func withDeadline[T any](ctx context.Context, c *Call, step func(context.Context) (T, error)) (T, error) {
	ctx, cancel := c.Limit(ctx)
	defer cancel()
	result, err := step(ctx)
	return result, stopped(ctx, err)
}
