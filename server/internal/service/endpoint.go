package service

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/scheme"
	"github.com/hookseal/hookseal/server/internal/turn"
)

// keySource is how VerifyRequest and SignRequest say which secrets to use.
type keySource interface {
	GetEndpoint() string
	GetProvider() string
	GetSecrets() []string
	GetOptions() map[string]string
}

// endpoint returns the configured endpoint that src names, or a nameless one
// made from its inline secrets.
func (s *Service) endpoint(ctx context.Context, cfg *config.Config, src keySource, tolerance time.Duration) (*config.Endpoint, error) {
	name := src.GetEndpoint()
	if name == "" {
		return s.inlineEndpoint(ctx, cfg, src, tolerance)
	}
	if src.GetProvider() != "" || len(src.GetSecrets()) > 0 || len(src.GetOptions()) > 0 {
		return nil, invalid("an endpoint brings its own provider, secrets and options: leave those out, or leave endpoint out")
	}
	if endpoint := cfg.Endpoints[name]; endpoint != nil {
		return endpoint, nil
	}
	return nil, fault.New(fault.UnknownEndpoint,
		"there is no endpoint %.64q: add it under endpoints in the server's config, or give provider and secrets instead", name)
}

func (s *Service) inlineEndpoint(ctx context.Context, cfg *config.Config, src keySource, tolerance time.Duration) (*config.Endpoint, error) {
	if src.GetProvider() == "" {
		return nil, invalid("give an endpoint, or a provider and its secrets")
	}
	provider, err := cfg.Catalog.Get(src.GetProvider())
	if err != nil {
		return nil, err
	}
	if n := len(src.GetSecrets()); n > limit.Secrets {
		return nil, invalid("there are %d secrets, and the limit is %d: give only this sender's", n, limit.Secrets)
	}
	if _, text := measure(src.GetOptions()); !text {
		return nil, notText("an option")
	}
	settings := scheme.Settings{Options: src.GetOptions(), Tolerance: tolerance, Keys: s.opts.Keys}
	for i, text := range src.GetSecrets() {
		if !utf8.ValidString(text) {
			return nil, notText("a secret")
		}
		if len(text) > 256 { // a key, which is slow to parse
			turn.Pass(ctx)
		}
		settings.Secrets = append(settings.Secrets, scheme.NewSecret(strconv.Itoa(i+1), text, time.Time{}))
	}
	bound, err := provider.Bind(settings)
	return &config.Endpoint{Scheme: bound, Retry: event.DefaultRetry, Backlog: cfg.Backlog, Sign: true}, err
}

// otherEndpoints yields the endpoints that a hint may mention to this caller.
func otherEndpoints(ctx context.Context, cfg *config.Config, except string) iter.Seq2[string, *scheme.Scheme] {
	return func(yield func(string, *scheme.Scheme) bool) {
		caller := auth.From(ctx)
		for name, endpoint := range cfg.Endpoints {
			if name != except && caller.MayUse(name) && !yield(name, endpoint.Scheme) {
				return
			}
		}
	}
}

// ttl is how long to remember the endpoint's event IDs, given what was asked for.
func ttl(endpoint *config.Endpoint, asked time.Duration) time.Duration {
	chosen := cmp.Or(asked, endpoint.TTL, max(defaultTTL, endpoint.Scheme.RetryHorizon()))
	return max(chosen, replayable(endpoint))
}

// replayable is longer than any one delivery is accepted for: its timestamp may
// be a whole window ahead when it first arrives.
func replayable(endpoint *config.Endpoint) time.Duration {
	if window := endpoint.Scheme.Window(); window > 0 {
		return 2*window + time.Second
	}
	return 0
}
