package main

import (
	"io"
	"net/http"
	"strings"
	"time"
)

var busyTenants, fewBusyTenants = hookseal{tenants: 100_000, http: true, tenantEvents: true}, hookseal{tenants: 100, http: true, tenantEvents: true}

// consoleRows times the pages that list things. The overview is in statusRows.
func consoleRows() (rows []row) {
	for _, p := range []struct{ name, work, path, shows string }{
		{"events", "The newest events of all endpoints", "/events?endpoint=", "evt_"},
		{"tenant-events", "The newest events of one endpoint", "/events?endpoint=" + shop(0), "evt_"},
		{"inbox", "One inbox", "/inbox?inbox=" + shop(0), "evt_"},
		{"endpoints", "The list of endpoints", "/endpoints", shop(0)},
		{"rejections", "The rejected deliveries of all endpoints", "/rejections", "</html>"},
	} {
		rows = append(rows, row{name: p.name, work: p.work + ", with 100,000 endpoints that each have an event", against: "100 endpoints", unit: "ms",
			ours: busyTenants.consolePage(p.path, p.shows), theirs: fewBusyTenants.consolePage(p.path, p.shows)})
	}
	return rows
}

// consolePage is a contender that loads one page, which must show some text.
func (h hookseal) consolePage(path, shows string) contender {
	return func(l *lab) func() float64 {
		s := h.start(l)
		load := func(int) { expect("the page shows "+shows, strings.Contains(s.page(path), shows), true) }
		perSecond := l.perSecond(1, func(n int) time.Duration { return l.timed(n, func() { each(n, 1, load) }) })
		return func() float64 { return 1000 / perSecond() }
	}
}

// page returns a page of the console.
func (s *server) page(path string) string {
	reply, err := http.Get("http://" + s.jsonAPI + path)
	check(err)
	defer reply.Body.Close()
	expect("the status of "+path, reply.StatusCode, http.StatusOK)
	return string(must(io.ReadAll(reply.Body)))
}
