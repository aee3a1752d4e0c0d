package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/display"
)

type rejectionsCommand struct {
	List    listRejectionsCommand `cmd:"" help:"List rejected deliveries, newest first, with why each failed."`
	Recheck recheckCommand        `cmd:"" help:"Verify rejected deliveries again, and enqueue those that are now valid."`
}

type listRejectionsCommand struct {
	Endpoint string `arg:"" optional:"" help:"By default, every endpoint that you may use."`
	Period   period `embed:""`
	Limit    uint   `default:"20" help:"The most to list, or 0 for all."`
	JSON     bool   `help:"Print a line of JSON for each rejection."`
	Server   remote `embed:""`
}

func (*listRejectionsCommand) Help() string {
	return `Anyone can send a delivery, so the ID that one claims is unverified. A hint is "proved" if undoing that one fault
made the signature match.`
}

func (c *listRejectionsCommand) Run(ctx context.Context) error {
	since, until, err := c.Period.bounds()
	if err != nil {
		return err
	}
	return c.Server.with(func(server *client.Client) error {
		req := &pb.ListRejectionsRequest{Endpoint: c.Endpoint, Since: since, Until: until, PageSize: 1}
		first, err := server.ListRejections(ctx, req)
		if err != nil {
			return err
		}
		defer noteNotKept(first.GetNotKept())
		req.PageSize = pageSizeFor(c.Limit)
		listed, err := printUpTo(server.Rejections(ctx, req), c.Limit, newTable(), func(_ uint, r *pb.Rejection) error {
			if c.JSON {
				return printJSON(r)
			}
			return printRejection(r)
		})
		if err == nil && listed == 0 {
			fmt.Fprintln(os.Stderr, "No such rejections.")
		}
		return err
	})
}

func noteNotKept(count uint64) {
	if count > 0 {
		printNote("the rate and size caps did not keep " + humanize.Comma(int64(count)) + " more in the hours that this period covers")
	}
}

func printRejection(r *pb.Rejection) error {
	reason := wordsOf(r.GetReason(), "REASON_")
	if r.GetAddressRefused() {
		reason = "address refused"
	}
	heading := fmt.Sprintf("%s  %s  REJECTED: %s  from %s",
		timeOf(r.GetReceivedAt().AsTime()), r.GetEndpoint(), reason, cmp.Or(r.GetRemoteAddr(), "an unknown address"))
	if id := r.GetUnverifiedEventId(); id != "" {
		heading += fmt.Sprintf("  unverified ID %q", display.Shorten(id, 80))
	}
	lines := []string{heading, "  " + r.GetDetail()}
	for _, hint := range r.GetHints() {
		lines = append(lines, fmt.Sprintf("  %s (%s): %s", hintKind(hint), hint.GetCode(), hint.GetAdvice()))
	}
	if at := r.GetRecoveredAt(); at != nil {
		lines = append(lines, "  recovered at "+timeOf(at.AsTime()))
	}
	return printLines(lines)
}

type recheckCommand struct {
	Endpoint string `arg:"" help:"The endpoint whose secret or settings you have fixed."`
	Period   period `embed:""`
	DryRun   bool   `help:"Only verify and count them."`
	JSON     bool   `help:"Print the counts as JSON."`
	Server   remote `embed:""`
}

func (*recheckCommand) Help() string {
	return `Each is verified as of its arrival, with the endpoint's present secrets. Forged ones stay rejected, and none is
recovered twice, so it is safe to run at any time.`
}

var skippedBecause = map[pb.RecheckSkip]string{
	pb.RecheckSkip_RECHECK_SKIP_ALREADY_RECOVERED: "recovered before",
	pb.RecheckSkip_RECHECK_SKIP_NOT_FOR_INBOX:     "came by Verify, Receive or forward, so only the sender can deliver them again",
	pb.RecheckSkip_RECHECK_SKIP_TOO_OLD:           "older than the endpoint's ttl",
	pb.RecheckSkip_RECHECK_SKIP_ADDRESS_REFUSED:   "refused by allow_from",
	pb.RecheckSkip_RECHECK_SKIP_REQUEST_NOT_KEPT:  "no request was kept, because history was off or the provider sends a bare token",
}

func (c *recheckCommand) Run(ctx context.Context) error {
	since, until, err := c.Period.bounds()
	if err != nil {
		return err
	}
	return c.Server.with(func(server *client.Client) error {
		progress := newProgress("Recovered", 0)
		total, err := server.Recheck(ctx, &pb.RecheckRejectionsRequest{Endpoint: c.Endpoint, Since: since, Until: until, DryRun: c.DryRun},
			func(sofar *pb.RecheckRejectionsResponse) { progress.report(uint64(sofar.GetRecovered())) })
		if progress.clear(); err != nil && total.GetRecovered() == 0 {
			return err
		}
		return errors.Join(err, c.report(total))
	})
}

func (c *recheckCommand) report(total *pb.RecheckRejectionsResponse) error {
	if c.JSON {
		return printJSON(total)
	}
	defer noteNotKept(total.GetNotKept())
	done := "Recovered"
	if c.DryRun {
		done = "Would recover"
	}
	lines := []string{fmt.Sprintf("%s %s.", done, english.Plural(int(total.GetRecovered()), "delivery", "deliveries"))}
	add := func(count uint32, what string) {
		if count > 0 {
			lines = append(lines, fmt.Sprintf("  %d %s", count, what))
		}
	}
	add(total.GetDuplicates(), "valid, but delivered again since")
	add(total.GetStillRejected(), "still rejected")
	for _, s := range total.GetSkipped() {
		add(s.GetCount(), "skipped: "+cmp.Or(skippedBecause[s.GetReason()], s.GetReason().String()))
	}
	return printLines(lines)
}
