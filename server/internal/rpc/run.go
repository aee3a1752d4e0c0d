package rpc

import (
	"context"
	"slices"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/admit"
	"github.com/hookseal/hookseal/server/internal/observe"
	"github.com/hookseal/hookseal/server/internal/turn"
)

// runLength is how many calls of a message share a goroutine. A longer message
// is spread over the cores.
const runLength = 32

// run is calls that take turns on one goroutine. It makes them one after
// another, and then waits once for the commit that they share.
type run struct {
	batch   *batch
	message *batchMessage
	toMake  []admit.Call
	// ready calls wrote nothing, and held ones wait for their commits.
	ready, held []made
	commit      turn.Commit // of the call in hand
}

// made is a call whose outcome stands once its commit, if any, has succeeded.
type made struct {
	method  string
	outcome *pb.Outcome
	err     error
	commit  turn.Commit
}

// Hold implements turn.Turn.
func (r *run) Hold(c turn.Commit) { r.commit = c }

// Pass implements turn.Turn.
func (r *run) Pass() {
	if len(r.toMake)+len(r.ready)+len(r.held) > 0 {
		r.batch.server.workers.start(&run{batch: r.batch, message: r.message, toMake: r.toMake, ready: r.ready, held: r.held})
		r.toMake, r.ready, r.held = nil, nil, nil
	}
}

func (r *run) run() {
	ctx := turn.With(r.batch.stream.Context(), r)
	var decoder admit.Decoder
	for len(r.toMake) > 0 {
		call := r.toMake[0]
		r.toMake[0] = admit.Call{} // or a large message would be kept beside its decoded copy
		r.toMake, r.commit = r.toMake[1:], nil
		m, list := r.batch.server.calls.make(ctx, &decoder, call), &r.ready
		if m.commit = r.commit; m.commit != nil {
			list = &r.held
		}
		*list = append(slices.Grow(*list, 1+len(r.toMake)), m)
	}
	r.answerAll(ctx, r.ready)
	r.answerAll(ctx, r.held)
}

func (r *run) answerAll(ctx context.Context, calls []made) {
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && calls[n].commit == calls[0].commit {
			n++
		}
		r.answer(ctx, calls[:n])
		calls = calls[n:]
	}
}

// answer finishes calls that share a commit, or have none.
func (r *run) answer(ctx context.Context, calls []made) {
	var lost error
	if commit := calls[0].commit; commit != nil {
		lost = toStatus(explain(ctx, commit.Wait(ctx)))
	}
	took := observe.Now() - r.message.began
	outcomes := make([]*pb.Outcome, len(calls))
	for i, m := range calls {
		if lost != nil {
			m.err = lost
		}
		if m.err != nil {
			m.outcome.Response = failure(m.err)
		}
		if m.method != "" { // an empty call is how clients probe a stream
			r.batch.server.observer.Finished(ctx, m.method, took, m.err)
		}
		outcomes[i] = m.outcome
	}
	r.message.done(len(calls))
	r.batch.deliver(outcomes)
}
