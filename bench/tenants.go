package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

var manyTenants, noTenants = hookseal{tenants: 100_000, http: true}, hookseal{http: true}

var tenantRows = []row{
	{name: "start", work: "Start to first answer after kill -9, with 100,000 endpoints made at run time", against: "none", unit: "ms",
		ours: restart(manyTenants), theirs: restart(noTenants), schedule: slow},
	{name: "memory", work: "Memory that is not page cache, after a start with 100,000 idle endpoints", against: "none", unit: "MiB",
		ours: manyTenants.afterStart((*server).memory), theirs: noTenants.afterStart((*server).memory), schedule: slow},
	{name: "goroutines", work: "Goroutines, after a start with 100,000 idle endpoints", against: "none", unit: "goroutines",
		ours: manyTenants.afterStart((*server).goroutines), theirs: noTenants.afterStart((*server).goroutines), schedule: slow},
	{name: "ingress", work: "Ingress, spread over 100,000 endpoints", against: "one endpoint",
		ours: busy(manyTenants.postToTenants), theirs: busy(hookseal{tenants: 1, http: true}.postToTenants)},
	{name: "publish", work: "Publish to delivery, over 1,000 destinations, Node", against: "BullMQ, with a worker that signs and calls fetch",
		ours: publishFromNode, theirs: warmedUp(bullMQToFetch)},
	{name: "publish-hanging", work: "Publish to delivery, while 100 of 1,000 destinations hang; only deliveries count", against: "none hangs",
		ours: endToEnd(payments, publishing(destinations/10)), theirs: endToEnd(payments, publishing(0))},
}

func shop(n int) string { return "shops/" + strconv.Itoa(n) }

// keyFile holds a new key for the secrets that are stored at run time.
func (l *lab) keyFile() string { return l.file([]byte(output(l.hookseal, "keys", "new"))) }

// putEndpoints makes n endpoints at run time.
func putEndpoints(l *lab, c *client.Client, n int, describe func(i int) (name string, definition object)) {
	each(n, inFlight, func(i int) {
		name, definition := describe(i)
		put := must(c.PutEndpoint(l.ctx, &pb.PutEndpointRequest{Endpoint: name, Definition: string(must(json.Marshal(definition)))}))
		expect("the endpoint's name", put.GetEndpoint().GetName(), name)
	})
}

var secretByValue = []object{{"value": secret}}

func (h hookseal) putTenants(l *lab, c *client.Client) {
	putEndpoints(l, c, l.scaled(h.tenants), func(i int) (string, object) {
		return shop(i), object{"provider": "stripe", "secrets": secretByValue, "ingress": true}
	})
	if h.tenantEvents {
		each(l.scaled(h.tenants), fillers, func(i int) {
			webhook := payments().webhook()
			webhook.Endpoint = shop(i)
			expect("the number of receipts", len(must(c.Enqueue(l.ctx, &pb.EnqueueRequest{Webhook: webhook})).GetReceipts()), 1)
		})
	}
}

// postToTenants is a receiver that chooses a tenant at random for each delivery.
func (h hookseal) postToTenants(l *lab) func(delivery) {
	s, sent := h.start(l), new(counter)
	c, sender, tenants := s.dial(), l.newSender(s.ingress, ""), l.scaled(h.tenants)
	l.expectStored(sent, func() int { return queued(l, c) })
	return func(d delivery) {
		sender.accept(shop(rand.IntN(tenants)), d)
		sent.Add(1)
	}
}

// afterStart is a contender that restarts the server, lets it finish any loading, and then reads something of it.
func (h hookseal) afterStart(read func(*server) float64) contender {
	return func(l *lab) func() float64 {
		s := h.start(l)
		return func() float64 {
			s.kill()
			s.start()
			h.recall(l)
			time.Sleep(2 * l.length)
			return read(s)
		}
	}
}

func (s *server) goroutines() float64 {
	reply, err := http.Get("http://" + s.admin + "/metrics")
	check(err)
	defer reply.Body.Close()
	return must(strconv.ParseFloat(find(`(?m)^go_goroutines (\S+)`, string(must(io.ReadAll(reply.Body)))), 64))
}

// destinations is how many customers are sent events. contenders.mjs has the same number and names.
const destinations = 1000

func customerEndpoint(n int) string { return "customers/" + strconv.Itoa(n) }

// ownPublisher starts a server with an endpoint and a URL for each customer. The URLs of the first few never answer.
func (l *lab) ownPublisher(p *pending, hanging int) (*server, *client.Client) {
	s := l.ownHookseal(object{}, "--key-file", l.keyFile(), "--push-allow", "127.0.0.1/32")
	c, healthyURL, hangingURL := s.dial(), l.healthyDestination(p), l.hangingDestination()
	putEndpoints(l, c, destinations, func(i int) (string, object) {
		url := healthyURL
		if i < hanging {
			url = hangingURL
		}
		return customerEndpoint(i), object{"subscriptions": object{"main": object{"push": object{"url": fmt.Sprint(url, "/", i), "secrets": secretByValue}}}}
	})
	return s, c
}

// publishing goes through the customers in turn. Each one whose URL hangs gets an extra event, which is not waited for.
func publishing(hanging int) pipeline {
	return func(l *lab, p *pending) func(delivery) {
		_, c := l.ownPublisher(p, hanging)
		publish := func(customer int, d delivery) {
			receipt := must(c.Publish(l.ctx, &pb.PublishRequest{Endpoint: customerEndpoint(customer), EventType: commonType, EventId: d.ID, Body: d.Body})).GetReceipt()
			expect("the ID", receipt.GetEventId(), d.ID)
			expect("duplicate", receipt.GetDuplicate(), false)
		}
		var sent atomic.Int64
		return func(d delivery) {
			customer := int(sent.Add(1)-1) % (destinations - hanging)
			publish(hanging+customer, d)
			if hanging > 0 && customer%(destinations/hanging-1) == 0 {
				publish(customer/(destinations/hanging-1), d)
			}
		}
	}
}

func publishFromNode(l *lab) func() float64 {
	p := l.newPending()
	s, _ := l.ownPublisher(p, 0)
	return node.feeding(l, p, "publish", s.address)
}

func bullMQToFetch(l *lab) func() float64 {
	p, redis := l.newPending(), l.ownRedis()
	l.serveNode("worker", redis, l.healthyDestination(p))
	return node.feeding(l, p, "bullmq-publish", redis.address)
}
