package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// selection is the events that redrive or discard acts on.
type selection struct {
	Namespace string   `arg:"" help:"The inbox, usually an endpoint's name."`
	IDs       []string `arg:"" name:"id" optional:"" sep:"none" help:"The events' IDs."`
	Replay    uint32   `placeholder:"N" help:"With IDs: each event's replay with this number, and not the original."`
	All       bool     `help:"Every dead event, in place of IDs."`
	DryRun    bool     `help:"Only count them."`
	JSON      bool     `help:"Print the count as JSON."`
	Server    remote   `embed:""`
}

// action holds the parts in which redrive and discard differ.
type action struct {
	verb, doing, done string
	// takes names the states that it applies to.
	takes string
	// asks says whether --all needs the user's confirmation.
	asks bool
	// call acts on the IDs or, given none, on the oldest dead events: at most
	// that many, with 0 for all.
	call func(server *client.Client, ids []string, most uint32, dryRun bool) (uint32, error)
}

type redriveCommand struct {
	Events selection `embed:""`
}

func (*redriveCommand) Help() string {
	return `Each gets a full set of attempts, starting now. Fix the handler first.

    hookseal events redrive billing evt_1 evt_2
    hookseal events redrive billing --all`
}

func (c *redriveCommand) Run(ctx context.Context) error {
	return c.Events.run(ctx, action{
		verb: "redrive", doing: "Redriving", done: "Redrove", takes: "dead",
		call: func(server *client.Client, ids []string, most uint32, dryRun bool) (uint32, error) {
			resp, err := server.RedriveEvents(ctx, &pb.RedriveEventsRequest{
				Namespace: c.Events.Namespace, EventIds: ids, Replay: c.Events.Replay, All: ids == nil, Limit: most, DryRun: dryRun,
			})
			return resp.GetCount(), err
		},
	})
}

type discardCommand struct {
	Events selection `embed:""`
	Yes    bool      `short:"y" help:"With --all, do not ask first."`
}

func (*discardCommand) Help() string {
	return `This cannot be undone. Events named by ID may be queued or dead; --all takes only the dead.
Their IDs are forgotten, so a sender can deliver them again. To keep a copy first:

    hookseal events list billing --state dead --limit 0 --json --payload`
}

func (c *discardCommand) Run(ctx context.Context) error {
	return c.Events.run(ctx, action{
		verb: "discard", doing: "Discarding", done: "Discarded", takes: "queued or dead", asks: !c.Yes,
		call: func(server *client.Client, ids []string, most uint32, dryRun bool) (uint32, error) {
			resp, err := server.DiscardEvents(ctx, &pb.DiscardEventsRequest{
				Namespace: c.Events.Namespace, EventIds: ids, Replay: c.Events.Replay, All: ids == nil, Limit: most, DryRun: dryRun,
			})
			return resp.GetCount(), err
		},
	})
}

func (s *selection) run(ctx context.Context, a action) error {
	if s.All == (len(s.IDs) > 0) {
		return fmt.Errorf("give either the IDs to %s, or --all for every dead event", a.verb)
	}
	s.IDs = slices.Compact(slices.Sorted(slices.Values(s.IDs)))
	return s.Server.with(func(server *client.Client) (err error) {
		var count uint64
		if s.All {
			count, err = s.actOnAll(ctx, server, a)
		} else {
			count, err = s.actOnIDs(server, a)
		}
		if err != nil && count == 0 {
			return err
		}
		if named := uint64(len(s.IDs)); err == nil && count < named {
			err = fmt.Errorf("found no %s event for %d of the %d IDs; `hookseal events show` tells an event's state", a.takes, named-count, named)
		}
		switch {
		case s.JSON:
			fmt.Printf(`{"count":%d,"dry_run":%t}`+"\n", count, s.DryRun)
		case s.DryRun:
			fmt.Printf("Would %s %s.\n", a.verb, countOf(count))
		default:
			fmt.Printf("%s %s.\n", a.done, countOf(count))
		}
		return err
	})
}

func (s *selection) actOnIDs(server *client.Client, a action) (count uint64, err error) {
	progress := newProgress(a.doing, uint64(len(s.IDs)))
	defer progress.clear()
	for ids := range slices.Chunk(s.IDs, limit.Page) {
		n, err := a.call(server, ids, 0, s.DryRun)
		if err != nil {
			return count, err
		}
		count += uint64(n)
		progress.report(count)
	}
	return count, nil
}

// actOnAll acts on no more events than were dead when it began, because that is
// the number that the user confirmed.
func (s *selection) actOnAll(ctx context.Context, server *client.Client, a action) (count uint64, err error) {
	dead, err := a.call(server, nil, 0, true)
	total := uint64(dead)
	if err != nil || s.DryRun || total == 0 {
		return total, err
	}
	if a.asks && !confirm(ctx, fmt.Sprintf("Delete %s from the dead letters of %q for good?", countOf(total), s.Namespace)) {
		return 0, errors.New("nothing was deleted; answer y, or give --yes")
	}
	progress := newProgress(a.doing, total)
	defer progress.clear()
	for count < total {
		n, err := a.call(server, nil, uint32(min(total-count, limit.Page)), false)
		if err != nil || n == 0 {
			return count, err
		}
		count += uint64(n)
		progress.report(count)
	}
	return count, nil
}
