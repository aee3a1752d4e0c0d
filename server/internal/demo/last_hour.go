package demo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// deadLetters is how many events the incidents leave dead.
const deadLetters = 5

// incidents are what goes wrong, by the minute of the past hour in which it does.
func (s *senders) incidents(ctx context.Context) map[int]func() error {
	manage := pb.NewEndpointServiceClient(s.conn)
	setShopifySecret := func(secret string) error {
		_, err := manage.RotateSecret(ctx, &pb.RotateSecretRequest{Endpoint: "orders", Value: secret, KeepOld: durationpb.New(0)})
		return err
	}
	inUnknownCurrency := func() delivery { return s.stripeEvent("charge.succeeded", unknownCurrency, "ada@example.com") }
	withoutEmail := func() delivery { return s.stripeEvent("invoice.paid", "usd", "") }
	throughBadProxy := func() delivery {
		d := s.usualStripeEvent()
		d.reformatted = true
		return d
	}
	return map[int]func() error{
		12: func() error { return s.send(ctx, inUnknownCurrency(), inUnknownCurrency()) },
		20: func() error { return s.send(ctx, withoutEmail(), withoutEmail(), withoutEmail()) },
		// Someone pastes the wrong secret, and puts it right. A recheck recovers what was rejected meanwhile.
		33: func() error {
			return errors.Join(setShopifySecret(newSecret()), s.send(ctx, shopifyEvent(), shopifyEvent()))
		},
		37: func() error { return setShopifySecret(s.secrets["shopify"]) },
		46: func() error { return s.send(ctx, throughBadProxy(), throughBadProxy()) },
		48: func() error {
			_, err := manage.PauseSubscription(ctx, &pb.PauseSubscriptionRequest{
				Endpoint: "orders", Subscription: "warehouse", Reason: "Moving the warehouse's database",
			})
			return err
		},
		52: func() error {
			s.app.buildsAreDown.Store(true)
			return s.send(ctx, githubEvent(), githubEvent(), githubEvent(), githubEvent(), githubEvent())
		},
	}
}

// playLastHour sends an hour of traffic in a few seconds, and leaves the clock at the present.
func (s *senders) playLastHour(ctx context.Context) error {
	if err := s.createEndpoints(ctx); err != nil {
		return err
	}
	incidents := s.incidents(ctx)
	for minute := range 60 {
		if incident := incidents[minute]; incident != nil {
			if err := incident(); err != nil {
				return err
			}
		}
		events := 6 + int(3*math.Sin(float64(minute)/7)) + rand.IntN(4)
		for i := range events {
			s.clock.behind.Store(int64(time.Duration(60-minute)*time.Minute - time.Duration(i+1)*time.Minute/time.Duration(events)))
			if err := s.sendUsual(ctx); err != nil {
				return err
			}
		}
	}
	defer s.app.isFixed.Store(true)
	return s.awaitIncidents(ctx)
}

// createEndpoints makes those that are not in the config file, so that the console can edit them.
func (s *senders) createEndpoints(ctx context.Context) error {
	push := fmt.Sprintf("{push: {url: %q, timeout: 5m}}", s.app.url+"/ok")
	definitions := map[string]string{
		"orders": fmt.Sprintf("{provider: shopify, secrets: [{value: %q}], ingress: true, subscriptions: {warehouse: %s}}", s.secrets["shopify"], push),
	}
	for _, tenant := range tenants {
		definitions[tenant] = fmt.Sprintf("{subscriptions: {webhook: %s}}", push)
	}
	for name, definition := range definitions {
		if _, err := pb.NewEndpointServiceClient(s.conn).PutEndpoint(ctx, &pb.PutEndpointRequest{Endpoint: name, Definition: definition}); err != nil {
			return err
		}
	}
	return nil
}

// awaitIncidents waits until the failing URL is held, and the dead letters have died.
func (s *senders) awaitIncidents(ctx context.Context) error {
	for ; ; time.Sleep(50 * time.Millisecond) {
		status, err := pb.NewAdminServiceClient(s.conn).Status(ctx, &pb.StatusRequest{PageSize: 1, Order: pb.StatusOrder_STATUS_ORDER_ATTENTION})
		if err != nil || status.GetTotals().GetDead() >= deadLetters && status.GetNamespaces()[0].GetHold() != nil {
			return err
		}
	}
}
