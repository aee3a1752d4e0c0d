// Package commit keeps answers behind the writes that they rest on.
//
// A store returns a Commit in place of blocking. A use case returns a Pending
// answer, whose value can be read only by waiting for that commit, so no code
// can answer or act before the write is durable. Because starting a call never
// blocks, one goroutine can start many calls and then wait once for the disk
// sync that they share.
package commit

import "context"

// Commit is work that has been started but may not be durable yet. Commits are
// compared with ==, and those that are equal finish together.
type Commit interface {
	// Wait returns nil once the work is durable. The work may not begin until
	// somebody waits, and may still happen if Wait returns an error.
	Wait(ctx context.Context) error
}

// Stepped is one call's own commit, whose first step is shared with other calls and is usually
// the only one. A transport can wait for that step once, where each call would need a goroutine.
type Stepped interface {
	Commit
	// SharedStep returns the commit of the first step, or Done if the call shares none.
	SharedStep() Commit
	// IsFinished reports whether Wait would return at once.
	IsFinished() bool
}

// Done is the commit of work that has nothing to wait for.
var Done Commit = (*finished)(nil)

// Refused returns the commit of work that has already failed.
func Refused(err error) Commit { return &finished{err} }

type finished struct{ err error }

func (f *finished) Wait(context.Context) error {
	if f == nil {
		return nil
	}
	return f.err
}

// Deferred returns a commit whose Wait runs work. It is for anything that would
// block the goroutine that starts a call. Wait must be called only once.
func Deferred(work func(context.Context) error) Commit { return &deferred{work} }

type deferred struct{ work func(context.Context) error }

func (d *deferred) Wait(ctx context.Context) error { return d.work(ctx) }
