// Package turn lets many calls take turns on one goroutine. Most calls are a
// few microseconds of work and then a wait for the disk, and giving each a
// goroutine of its own would cost more than the work.
//
// A call that has no turn, as a unary one has not, simply waits for itself.
package turn

import "context"

// Turn is a call's hold on a goroutine that other calls are waiting for. Only
// that goroutine may use it.
type Turn interface {
	// Pass moves the other calls to another goroutine.
	Pass()
	// Hold keeps the call's answer back until the commit has succeeded. A later
	// commit stands for the earlier ones.
	Hold(Commit)
}

// Commit is a write on its way to the disk.
type Commit interface {
	// Wait returns nil once the write is durable.
	Wait(ctx context.Context) error
}

type key struct{}

// With returns a context for the calls that take turns.
func With(ctx context.Context, t Turn) context.Context { return context.WithValue(ctx, key{}, t) }

// Pass must come before anything slow: a wait, the network, or costly work.
func Pass(ctx context.Context) {
	if t, ok := ctx.Value(key{}).(Turn); ok {
		t.Pass()
	}
}

// Await sees to it that the call is not answered before the commit has
// succeeded. It may return sooner.
func Await(ctx context.Context, c Commit) error {
	if t, ok := ctx.Value(key{}).(Turn); ok {
		t.Hold(c)
		return nil
	}
	return c.Wait(ctx)
}
