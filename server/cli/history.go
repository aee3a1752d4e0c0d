package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

type historyCommand struct {
	Search searchCommand    `cmd:"" help:"Find events that have arrived, newest first."`
	Show   showEntryCommand `cmd:"" help:"Show one event's request, and what happened to each copy of it."`
	Tail   tailCommand      `cmd:"" help:"Follow arrivals and rejections."`
	Replay replayCommand    `cmd:"" help:"Put past events into their inboxes again."`
	Erase  eraseCommand     `cmd:"" help:"Remove what is stored of some events, for a privacy request."`
}

type searchCommand struct {
	Endpoint     string        `arg:"" optional:"" help:"By default, every endpoint that you may use."`
	Filter       historyFilter `embed:""`
	Subscription string        `placeholder:"NAME" help:"With a copy for this subscription. --state is then about that copy."`
	Limit        uint          `default:"100" help:"The most to list, or 0 for all."`
	JSON         bool          `help:"Print a line of JSON for each event."`
	Payload      bool          `help:"With --json, add each event's request. Its body is base64."`
	Server       remote        `embed:""`
}

func (*searchCommand) Help() string {
	return `An event must meet every flag. --contains reads each body, so narrow it with --since or --type where you can.

    hookseal history search billing --since 2h --type 'invoice.*'
    hookseal history search --contains ann@example.com`
}

func (c *searchCommand) Run(ctx context.Context) error {
	if c.Payload && !c.JSON {
		return errors.New("a table cannot show payloads; add --json, or use `hookseal history show`")
	}
	filter, err := c.Filter.filter()
	if err != nil {
		return err
	}
	return c.Server.with(func(server *client.Client) error {
		entries := server.Search(ctx, &pb.SearchHistoryRequest{
			Endpoint: c.Endpoint, Filter: filter, Subscription: c.Subscription, PageSize: pageSizeFor(c.Limit), IncludeRequests: c.Payload,
		})
		t := newTable()
		listed, err := printUpTo(entries, c.Limit, t, func(i uint, e *pb.HistoryEntry) error {
			if c.JSON {
				return printJSON(e)
			}
			if i == 0 {
				t.row("ARRIVED", "ENDPOINT", "ID", "TYPE", "SIZE", "STATE")
			}
			t.row(timeOf(e.GetArrivedAt().AsTime()), e.GetEndpoint(), e.GetEventId(), cmp.Or(e.GetType(), "-"), sizeOf(e), statesOf(e))
			return nil
		})
		if err == nil && listed == 0 {
			fmt.Fprintln(os.Stderr, "History has no such events. An endpoint keeps history if it has ingress, subscriptions or `history: 7d`.")
		}
		return err
	})
}

func sizeOf(e *pb.HistoryEntry) string {
	if e.GetErased() {
		return "erased"
	}
	return humanize.IBytes(uint64(e.GetSize()))
}

// statesOf says what has become of each copy, as in "ledger completed, ledger (replay 1) queued".
func statesOf(e *pb.HistoryEntry) string {
	var states []string
	for _, c := range e.GetCopies() {
		name := strings.TrimPrefix(c.GetNamespace(), e.GetEndpoint()+"/")
		if name == e.GetEndpoint() && c.GetSubscription() == "" {
			name = ""
		}
		states = append(states, strings.TrimSpace(withReplay(name, c.GetReplay())+" "+copyState(c)))
	}
	return cmp.Or(strings.Join(states, ", "), "no copies")
}

func copyState(c *pb.HistoryCopy) string {
	if c.GetState() == pb.HistoryState_HISTORY_STATE_UNSPECIFIED {
		return "no longer known"
	}
	return wordsOf(c.GetState(), historyStatePrefix)
}

type tailCommand struct {
	Endpoint string   `arg:"" optional:"" help:"By default, every endpoint that you may use."`
	Type     []string `placeholder:"TYPE" help:"Only events of this type, or of these. A * stands for any text."`
	JSON     bool     `help:"Print a line of JSON for each event and each rejection. Only a rejection has a rejection_id."`
	Server   remote   `embed:""`
}

func (*tailCommand) Help() string {
	return `Each line comes a second or two after its delivery. Duplicates are not shown. Ctrl-C ends it.`
}

func (c *tailCommand) Run(ctx context.Context) error {
	return c.Server.with(func(server *client.Client) error {
		// The first call fixes where the tail starts, so that nothing sent after the message below is missed.
		req := &pb.TailHistoryRequest{Endpoint: c.Endpoint, Types: trimAll(c.Type)}
		start, err := server.TailHistory(ctx, req)
		if err != nil {
			return err
		}
		req.Cursor = start.GetCursor()
		fmt.Fprintln(os.Stderr, "Waiting for deliveries.")
		for arrival, err := range server.Tail(ctx, req) {
			if err == nil {
				err = c.print(arrival)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *tailCommand) print(a client.Arrival) error {
	switch e, r := a.Entry, a.Rejection; {
	case e != nil && c.JSON:
		return printJSON(e)
	case c.JSON:
		return printJSON(r)
	case e != nil:
		return printLines([]string{strings.Join([]string{
			timeOf(e.GetArrivedAt().AsTime()), e.GetEndpoint(), e.GetEventId(), cmp.Or(e.GetType(), "-"), statesOf(e),
		}, "  ")})
	default:
		return printRejection(r)
	}
}
