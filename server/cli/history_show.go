package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/display"
)

type showEntryCommand struct {
	Endpoint string `arg:"" help:"The endpoint that the event arrived at."`
	ID       string `arg:"" help:"The sender's ID for it."`
	JSON     bool   `xor:"form" help:"Print JSON. The body is base64."`
	Body     bool   `xor:"form" help:"Print only the body: byte for byte, unless to a terminal."`
	Server   remote `embed:""`
}

func (c *showEntryCommand) Run(ctx context.Context) error {
	return c.Server.with(func(server *client.Client) error {
		resp, err := server.GetHistoryEntry(ctx, &pb.GetHistoryEntryRequest{Endpoint: c.Endpoint, EventId: c.ID})
		switch entry := resp.GetEntry(); {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(entry)
		case !c.Body:
			return printEntry(entry)
		case entry.GetRequest() == nil:
			return errors.New("the event's request is " + whyNoRequest(entry))
		default:
			return printBody(entry.GetRequest().GetBody())
		}
	})
}

func whyNoRequest(e *pb.HistoryEntry) string {
	if e.GetErased() {
		return "erased"
	}
	return "damaged: check the disk"
}

func printEntry(e *pb.HistoryEntry) error {
	t := newTable()
	t.row("Endpoint", e.GetEndpoint())
	t.row("ID", e.GetEventId())
	if e.GetType() != "" {
		t.row("Type", e.GetType())
	}
	t.row("Arrived", timeOf(e.GetArrivedAt().AsTime()))
	if e.GetRequest() != nil {
		printRequest(t, e.GetRequest())
	} else {
		t.row("Request", whyNoRequest(e))
	}
	lines := []string{"", "No subscription that you may use has a copy."}
	if len(e.GetCopies()) > 0 {
		lines = nil
	}
	for _, c := range e.GetCopies() {
		lines = append(append(lines, ""), timelineOf(c)...)
	}
	return errors.Join(t.Flush(), printLines(lines))
}

var nextStepOf = map[pb.HistoryState]string{
	pb.HistoryState_HISTORY_STATE_QUEUED:     "the next attempt is due",
	pb.HistoryState_HISTORY_STATE_PROCESSING: "the lease ends",
	pb.HistoryState_HISTORY_STATE_DEAD:       "went to the dead letters",
}

// timelineOf returns a heading, and a line for each thing that has happened to the copy.
func timelineOf(c *pb.HistoryCopy) []string {
	lines := []string{withReplay(c.GetNamespace(), c.GetReplay()) + ": " + copyState(c)}
	add := func(at time.Time, what string, push *pb.PushResult) {
		if push.GetStatus() != 0 {
			what += fmt.Sprintf(" (HTTP %d after %v) %s",
				push.GetStatus(), push.GetDuration().AsDuration().Round(time.Millisecond), display.Shorten(string(push.GetReply()), 200))
		}
		lines = append(lines, "  "+timeOf(at)+"  "+what)
	}
	if at := c.GetCreatedAt(); at != nil {
		add(at.AsTime(), "stored", nil)
	}
	for _, f := range c.GetErrors() {
		add(f.GetFailedAt().AsTime(), fmt.Sprintf("attempt %d failed: %s", f.GetAttempt(), f.GetMessage()), f.GetPush())
	}
	if at := c.GetCompletedAt(); at != nil {
		add(at.AsTime(), fmt.Sprintf("completed by attempt %d", c.GetAttempt()), c.GetPush())
	} else if next := nextStepOf[c.GetState()]; next != "" {
		add(c.GetDueAt().AsTime(), next, nil)
	}
	return lines
}
