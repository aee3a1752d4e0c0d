package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/display"
)

const statePrefix = "EVENT_STATE_"

type eventsCommand struct {
	List    listCommand    `cmd:"" help:"List the events in an inbox."`
	Show    showCommand    `cmd:"" help:"Show one event's state, errors and request."`
	Forget  forgetCommand  `cmd:"" help:"Let a completed event be delivered again."`
	Reclaim reclaimCommand `cmd:"" help:"Take an event back from a handler that hangs."`
	Redrive redriveCommand `cmd:"" help:"Queue dead events again."`
	Discard discardCommand `cmd:"" help:"Delete inbox events without handling them."`
}

type listCommand struct {
	Namespace string `arg:"" help:"The inbox, usually an endpoint's name."`
	State     string `enum:"all,queued,processing,dead,waiting" default:"all" placeholder:"STATE" help:"List only those that are queued, processing, dead or waiting."`
	Limit     uint   `default:"100" help:"The most to list, or 0 for all."`
	JSON      bool   `help:"Print a line of JSON for each event."`
	Payload   bool   `help:"With --json, add each event's request. Its body is base64."`
	Server    remote `embed:""`
}

func (*listCommand) Help() string {
	return `DUE is when the next attempt starts, when the lease expires, or when the event died.
Completed events have left the inbox: look one up with "hookseal events show".`
}

func (c *listCommand) Run(ctx context.Context) error {
	if c.Payload && !c.JSON {
		return errors.New("a table cannot show payloads; add --json, or use `hookseal events show`")
	}
	return c.Server.with(func(server *client.Client) error {
		t := newTable()
		listed, err := printUpTo(c.events(ctx, server), c.Limit, t, func(i uint, e *pb.Event) error {
			if c.JSON {
				return printJSON(e)
			}
			if i == 0 {
				t.row("ID", "STATE", "ATTEMPTS", "FIRST SEEN", "DUE", "LAST ERROR")
			}
			due := "-"
			if dueMeans[e.GetState()] != "" {
				due = timeOf(e.GetDueAt().AsTime())
			}
			t.row(withReplay(e.GetEventId(), e.GetReplay()), wordsOf(e.GetState(), statePrefix), e.GetAttempt(),
				timeOf(e.GetFirstSeenAt().AsTime()), due, cmp.Or(display.Shorten(e.GetLastError(), 60), "-"))
			return nil
		})
		if err == nil && listed == 0 {
			fmt.Fprintf(os.Stderr, "No such events in %q. `hookseal status` lists the inboxes that hold any.\n", c.Namespace)
		}
		return err
	})
}

// events yields the inbox's events, and fetches each page when it is needed.
func (c *listCommand) events(ctx context.Context, server *client.Client) iter.Seq2[*pb.Event, error] {
	return func(yield func(*pb.Event, error) bool) {
		req := &pb.ListEventsRequest{
			Namespace:   c.Namespace,
			State:       pb.EventState(pb.EventState_value[statePrefix+strings.ToUpper(c.State)]),
			PageSize:    pageSizeFor(c.Limit),
			OmitPayload: !c.Payload,
		}
		for more := true; more; more = req.GetPageToken() != "" {
			page, err := server.ListEvents(ctx, req)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, e := range page.GetEvents() {
				if !yield(e, nil) {
					return
				}
			}
			req.PageToken = page.GetNextPageToken()
		}
	}
}

type showCommand struct {
	Namespace string `arg:"" help:"The event's namespace, usually an endpoint's name."`
	ID        string `arg:"" help:"The sender's ID for it."`
	Replay    uint32 `placeholder:"N" help:"The event's replay with this number, and not the original."`
	JSON      bool   `xor:"form" help:"Print JSON. The body is base64."`
	Body      bool   `xor:"form" help:"Print only the body: byte for byte, unless to a terminal."`
	Server    remote `embed:""`
}

func (c *showCommand) Run(ctx context.Context) error {
	return c.Server.with(func(server *client.Client) error {
		resp, err := server.GetEvent(ctx, &pb.GetEventRequest{Namespace: c.Namespace, EventId: c.ID, Replay: c.Replay})
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(resp.GetEvent())
		case c.Body:
			return printStoredBody(resp.GetEvent())
		default:
			return printEvent(resp.GetEvent())
		}
	})
}

// hasPayload tests the method, because a body may be empty.
func hasPayload(e *pb.Event) bool { return e.GetMethod() != "" }

func printStoredBody(e *pb.Event) error {
	if !hasPayload(e) {
		return errors.New("a body is kept only while its event is in the inbox, and shown only to callers with the inbox grant; " +
			"`hookseal history show` may still have it")
	}
	return printBody(e.GetBody())
}

// dueMeans says what due_at means in each state. A waiting event has no due time until its key moves on.
var dueMeans = map[pb.EventState]string{
	pb.EventState_EVENT_STATE_QUEUED:     "Next attempt",
	pb.EventState_EVENT_STATE_PROCESSING: "Lease ends",
	pb.EventState_EVENT_STATE_DEAD:       "Died",
}

func printEvent(e *pb.Event) error {
	t := newTable()
	t.row("Namespace", e.GetNamespace())
	t.row("ID", withReplay(e.GetEventId(), e.GetReplay()))
	if e.GetType() != "" {
		t.row("Type", e.GetType())
	}
	if e.GetOrderKey() != "" {
		t.row("Ordering key", e.GetOrderKey())
	}
	t.row("State", wordsOf(e.GetState(), statePrefix))
	t.row("Attempts", e.GetAttempt())
	t.row("First seen", timeOf(e.GetFirstSeenAt().AsTime()))
	if label := dueMeans[e.GetState()]; label != "" && e.GetDueAt() != nil {
		t.row(label, timeOf(e.GetDueAt().AsTime()))
	}
	if expires := e.GetExpiresAt(); expires != nil {
		t.row("Forgotten at", timeOf(expires.AsTime()))
	}
	for _, f := range e.GetErrors() {
		t.row(fmt.Sprint("Attempt ", f.GetAttempt()), timeOf(f.GetFailedAt().AsTime())+"  "+f.GetMessage())
	}
	if hasPayload(e) {
		printRequest(t, e)
	}
	return t.Flush()
}

// storedRequest is the part that Event and StoredRequest share.
type storedRequest interface {
	GetMethod() string
	GetUrl() string
	GetHeaders() map[string]string
	GetBody() []byte
}

func printRequest(t table, r storedRequest) {
	t.row("Request", strings.TrimSpace(r.GetMethod()+" "+r.GetUrl()))
	for _, name := range slices.Sorted(maps.Keys(r.GetHeaders())) {
		t.row("Header", name+": "+r.GetHeaders()[name])
	}
	t.row("Body", "("+humanize.IBytes(uint64(len(r.GetBody())))+") "+display.Shorten(string(r.GetBody()), 400))
}

type forgetCommand struct {
	Namespace string `arg:"" help:"The event's namespace, usually an endpoint's name."`
	ID        string `arg:"" help:"The sender's ID for it."`
	Server    remote `embed:""`
}

func (*forgetCommand) Help() string {
	return `Its next delivery is handled as new, so forget an event before you have its sender resend it.`
}

func (c *forgetCommand) Run(ctx context.Context) error {
	return c.Server.with(func(server *client.Client) error {
		if _, err := server.ForgetEvent(ctx, &pb.ForgetEventRequest{Namespace: c.Namespace, EventId: c.ID}); err != nil {
			return err
		}
		fmt.Printf("Forgot %s. Its next delivery will be handled.\n", printable(c.ID))
		return nil
	})
}
