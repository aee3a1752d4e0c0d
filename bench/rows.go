package main

import (
	"slices"
	"strings"
)

// Unless a row says otherwise, it is on 1 KiB Stripe events, 64 in flight, through the Go client.
var groups = []struct {
	name string
	rows []row
	// shortRounds halves the length of the rounds, in a group with many rows.
	shortRounds bool
}{
	{"compare", compareRows, false},
	{"baseline", baselineRows(), true},
	{"journal", journalRows, false},
	{"ingress", ingressRows, false},
	{"subscriptions", subscriptionRows, false},
	{"history", historyRows, false},
	{"tenants", tenantRows, false},
	{"status", statusRows, false},
	{"console", consoleRows(), true},
	{"postgres", postgresRows, false},
	{"scale", scaleRows, false},
	{"wide", slices.Concat(wideRows, familyRows(), commandRows()), true},
}

func groupNames() string {
	var names []string
	for _, g := range groups {
		names = append(names, g.name+"/")
	}
	return strings.Join(names, ", ")
}

const sdk = "stripe-go + go-redis"

var compareRows = []row{
	{name: "go-receive", work: "Receive", against: sdk,
		ours: busy(usual.receive), theirs: busy(sdkReceive)},
	{name: "go-one-header", work: "Receive, given only the signature header, as the SDK is", against: sdk,
		ours: rate(inFlight, signatureOnly(events(kib)), usual.receive), theirs: busy(sdkReceive)},
	{name: "go-parse", work: "Receive, caller parses", against: sdk,
		ours: busy(usual.receiveAndParse), theirs: busy(sdkReceive)},
	{name: "go-cycle", work: "Receive, parse, CompleteEvent", against: sdk + ", completing by script",
		ours: busy(usual.cycle), theirs: busy(sdkCycle)},
	{name: "go-unary", work: "Receive, unary generated stub", against: sdk,
		ours: busy(usual.receiveUnary), theirs: busy(sdkReceive)},
	{name: "go-single", work: "Receive, one at a time", against: sdk,
		ours: single(usual.receive), theirs: single(sdkReceive)},
	{name: "go-claim", work: "ClaimEvent", against: "go-redis `SET NX EX`",
		ours: rate(inFlight, bareIDs, usual.claim), theirs: rate(inFlight, bareIDs, usualRedis.claim)},
	{name: "go-claim-unary", work: "ClaimEvent, unary generated stub", against: "go-redis `SET NX EX`",
		ours: rate(inFlight, bareIDs, usual.claimUnary), theirs: rate(inFlight, bareIDs, usualRedis.claim)},
	{name: "go-lean", work: "Receive", against: "a lean HMAC check + valkey-go, auto-pipelining",
		ours: busy(usual.receive), theirs: busy(leanReceive)},
	{name: "go-p99", work: "Receive, p99 at each side's full speed", against: sdk, unit: "ms",
		ours: p99(0, usual.receive), theirs: p99(0, sdkReceive)},
	{name: "go-p99-paced", work: "Receive, p99 at 5,000 a second", against: sdk, unit: "ms",
		ours: p99(5000, usual.receive), theirs: p99(5000, sdkReceive)},

	{name: "redis-receive", work: "Receive, Hookseal on Redis", against: sdk + " on the same Redis",
		ours: busy(onRedis.receive), theirs: busy(sdkReceive)},
	{name: "redis-cycle", work: "Receive, parse, CompleteEvent, Hookseal on Redis", against: sdk + " on the same Redis",
		ours: busy(onRedis.cycle), theirs: busy(sdkCycle)},

	{name: "node-receive", work: "Receive, Node, caller parses", against: "stripe-node + ioredis",
		ours: node.ours("receive", inFlight), theirs: node.theirs("sdk", inFlight)},
	{name: "node-pipelined", work: "Receive, Node, caller parses", against: "stripe-node + ioredis, auto-pipelining",
		ours: node.ours("receive", inFlight), theirs: node.theirs("sdk-pipelined", inFlight)},
	{name: "node-single", work: "Receive, Node, caller parses, one at a time", against: "stripe-node + ioredis",
		ours: node.ours("receive", 1), theirs: node.theirs("sdk", 1)},
	{name: "node-inbox", work: "Enqueue, pull, parse and complete, Node", against: "stripe-node + BullMQ",
		ours: node.ours("inbox", inFlight), theirs: node.theirs("bullmq", inFlight)},
	{name: "python-receive", work: "Receive, Python asyncio, caller parses", against: "stripe-python + redis-py asyncio",
		ours: python.ours("receive-async", inFlight), theirs: python.theirs("sdk-async", inFlight)},
	{name: "python-single", work: "Receive, Python, caller parses, one at a time", against: "stripe-python + redis-py",
		ours: python.ours("receive", 1), theirs: python.theirs("sdk", 1)},
	{name: "ruby-single", work: "Receive, Ruby, caller parses, one at a time", against: "OpenSSL::HMAC + JSON + redis-rb",
		ours: ruby.ours("receive", 1), theirs: ruby.theirs("sdk", 1)},
}

var postgresRows = []row{
	{name: "receive", work: "Receive, Hookseal on PostgreSQL", against: "stripe-go + pgx, `INSERT … ON CONFLICT DO NOTHING`",
		ours: busy(onPostgres.receive), theirs: busy(sdkInsert)},
	{name: "inbox", work: "Enqueue, pull, parse and complete, Hookseal on PostgreSQL", against: "stripe-go + River",
		ours: endToEnd(payments, onPostgres.work), theirs: endToEnd(payments, sdkRiver)},
}

var (
	oneMillion, tenMillion = hookseal{claims: 1_000_000}, hookseal{claims: 10_000_000}
	tenMillionInRedis      = redis{claims: tenMillion.claims}

	empty, backlog = hookseal{}, hookseal{waiting: 3_000_000}
)

var scaleRows = []row{
	{name: "claims-rate", work: "Receive at 10 million claims", against: "at 1 million",
		ours: busy(tenMillion.receive), theirs: busy(oneMillion.receive)},
	{name: "claims-memory", work: "Memory that is not page cache, at 10 million claims", against: "Redis", unit: "MiB",
		ours: memory(tenMillion, busy(tenMillion.claim)), theirs: memory(tenMillionInRedis, busy(tenMillionInRedis.claim)), schedule: slow},
	{name: "claims-restart", work: "Start to first answer after kill -9, at 10 million claims", against: "Redis", unit: "ms",
		ours: restart(tenMillion), theirs: restart(tenMillionInRedis), schedule: slow},

	{name: "inbox-completed", work: "Events pulled, 64 a call, behind a million completed", against: "an empty store",
		ours: hookseal{completed: 1_000_000}.pull, theirs: empty.pull},
	{name: "inbox-waiting", work: "Events pulled, 64 a call, with 3 million waiting", against: "an empty store",
		ours: backlog.pull, theirs: empty.pull},
	{name: "inbox-memory", work: "Memory that is not page cache, with 3 million waiting", against: "100,000 waiting", unit: "MiB",
		ours: memory(backlog, backlog.pull), theirs: memory(hookseal{waiting: 100_000}, hookseal{waiting: 100_000}.pull)},
}

var (
	secured = hookseal{claims: usual.claims, tls: true}
	crowded = hookseal{endpoints: 10_000}
)

const hash = "HMAC-SHA256 in the caller"

var wideRows = []row{
	{name: "receive-100B", work: "Receive, 100 B", against: sdk,
		ours: rate(inFlight, events(100), usual.receive), theirs: rate(inFlight, events(100), sdkReceive)},
	{name: "receive-100KiB", work: "Receive, 100 KiB", against: sdk,
		ours: rate(inFlight, events(100*kib), usual.receive), theirs: rate(inFlight, events(100*kib), sdkReceive)},
	{name: "receive-25MB", work: "Receive, 25 MB, one at a time", against: sdk,
		ours: rate(1, events(25e6), usual.receive), theirs: rate(1, events(25e6), sdkReceive)},
	{name: "verify-100KiB", work: "Verify, 100 KiB, one at a time", against: hash,
		ours: rate(1, events(100*kib), usual.verify), theirs: rate(1, events(100*kib), hashAlone)},
	{name: "verify-2.5MB", work: "Verify, 2.5 MB, one at a time", against: hash,
		ours: rate(1, events(2.5e6), usual.verify), theirs: rate(1, events(2.5e6), hashAlone)},
	{name: "verify-25MB", work: "Verify, 25 MB, one at a time", against: hash,
		ours: rate(1, events(25e6), usual.verify), theirs: rate(1, events(25e6), hashAlone)},

	{name: "forged", work: "Receive, forged", against: "genuine deliveries",
		ours: rate(inFlight, forged, usual.reject), theirs: busy(usual.receive)},
	{name: "duplicate", work: "Receive, duplicates", against: sdk,
		ours: again(usual.cycle, usual.receiveDuplicate), theirs: again(sdkReceive, sdkDuplicate)},
	{name: "many-events", work: "Receive, 1,000 GoCardless events a delivery, 4 in flight", against: "HMAC + encoding/json + a go-redis pipeline",
		ours: rate(4, manyEvents, usual.receiveMany), theirs: rate(4, manyEvents, pipelineMany)},

	{name: "endpoints", work: "Receive, over 10,000 endpoints", against: "one endpoint",
		ours: busy(crowded.receiveAnywhere), theirs: busy(empty.receive)},
	{name: "endpoints-start", work: "Start to first answer, with 10,000 endpoints", against: "one endpoint", unit: "ms",
		ours: restart(crowded), theirs: restart(empty), schedule: slow},
	{name: "tls", work: "Receive, over TLS", against: "without TLS",
		ours: busy(secured.receive), theirs: busy(usual.receive)},
	{name: "sign", work: "Sign", against: "Verify",
		ours: busy(usual.sign), theirs: busy(usual.verify)},
	{name: "enqueue", work: "Enqueue", against: "Receive",
		ours: busy(usual.enqueue), theirs: busy(usual.receive)},
	{name: "inbox", work: "Enqueue, then a worker parses and completes", against: "Receive, parse, CompleteEvent",
		ours: endToEnd(payments, usual.work), theirs: busy(usual.cycle)},
}
