package main

import (
	"fmt"
	"strings"
	"time"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// statusPage is how many inboxes both sides show.
const statusPage = 100

var (
	manyInboxes = hookseal{waiting: 100_000, inboxes: 100_000, http: true}
	fewInboxes  = hookseal{waiting: statusPage, inboxes: statusPage, http: true}
)

var statusRows = []row{
	{name: "call", work: "Status, the first 100 of 100,000 inboxes", against: "100 inboxes", unit: "ms",
		ours: manyInboxes.firstPage(statusByCall), theirs: fewInboxes.firstPage(statusByCall)},
	{name: "cli", work: "`hookseal status --limit 100`, with 100,000 inboxes", against: "100 inboxes", unit: "ms",
		ours: manyInboxes.firstPage(statusByCommand), theirs: fewInboxes.firstPage(statusByCommand)},
	{name: "console", work: "The console's overview, with 100,000 inboxes", against: "100 inboxes", unit: "ms",
		ours: manyInboxes.firstPage(statusByConsole), theirs: fewInboxes.firstPage(statusByConsole)},
}

// firstPage is a contender that times one way of showing the first page. That function returns the text that it shows.
func (h hookseal) firstPage(prepare func(*lab, *server) (show func() string)) contender {
	const pages = 10
	return func(l *lab) func() float64 {
		s := h.start(l)
		c, show := s.dial(), prepare(l, s)
		// The totals of many inboxes are renewed in the background.
		l.await(func() error {
			if n := must(c.Status(l.ctx, &pb.StatusRequest{PageSize: 1})).GetTotals().GetInboxes(); n != uint64(l.scaled(h.inboxes)) {
				return fmt.Errorf("the totals have %d inboxes", n)
			}
			return nil
		})
		return func() float64 {
			return milliseconds(l.timed(pages, func() {
				for range pages {
					expect("the page names an inbox", strings.Contains(show(), endpoint+"/tenant-0"), true)
				}
			}) / time.Duration(pages))
		}
	}
}

func statusByCall(l *lab, s *server) func() string {
	c := s.dial()
	return func() string {
		return must(c.Status(l.ctx, &pb.StatusRequest{PageSize: statusPage})).GetNamespaces()[0].GetNamespace()
	}
}

func statusByCommand(l *lab, s *server) func() string {
	return func() string {
		return output(l.hookseal, "status", "--limit", fmt.Sprint(statusPage), "--address", s.address)
	}
}

func statusByConsole(_ *lab, s *server) func() string {
	return func() string { return s.page("/") }
}
