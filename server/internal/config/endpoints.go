package config

import (
	"cmp"
	"math"
	"net/netip"
	"reflect"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hookseal/hookseal/server/internal/event"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// Endpoint is a provider with the secrets and settings of one webhook.
type Endpoint struct {
	// Name has no slash, unless it is "group/tenant" for an endpoint that was made at run time.
	Name string
	// Scheme is nil for an endpoint with no provider, which takes only Publish.
	Scheme *scheme.Scheme
	// TTL is 0 if unset.
	TTL     time.Duration
	Retry   event.Retry
	Backlog Backlog
	// Sign says whether callers may sign with its secrets.
	Sign bool
	// Ingress says whether senders may post to it on the ingress port.
	Ingress bool
	// AllowFrom limits the senders on the ingress port, and is nil if any address may post.
	// Its IPv4 ranges are never written as IPv6, so unmap an address before comparing it.
	AllowFrom []netip.Prefix
	// History is how long its events are kept in history, or 0 if they are not.
	History time.Duration
	// Subscriptions get copies of its events. Without any, the events stay in its own inbox.
	Subscriptions []*Subscription
	// Forward, unless nil, gets each delivery from the ingress port, and its reply goes to the sender.
	Forward *Destination

	secrets []secret // kept in case a later reload finds a secret broken
	// written is its part of the config file, and is nil for an endpoint that was made at run time.
	written *yaml.Node
}

// Secrets returns the endpoint's secrets, whose text cannot be read from them.
func (e *Endpoint) Secrets() []scheme.Secret { return values(e.secrets) }

func (l *loader) readEndpoints(n node) {
	l.next.Endpoints = map[string]*Endpoint{}
	for _, entry := range n.entries() {
		if !ValidName(entry.key) {
			entry.fail("an endpoint's name is 1 to %d bytes, with no space, / or *", limit.Namespace)
		}
		if e := l.readEndpoint(entry); e != nil {
			l.next.Endpoints[e.Name] = e
		}
	}
}

// readEndpoint returns nil for an endpoint that cannot serve.
func (l *loader) readEndpoint(n node) *Endpoint {
	before := len(l.mistakes)
	f := n.fields("provider", "secrets", "tolerance", "ttl", "url", "base_url", "options", "retry", "backlog", "sign",
		"ack", "history", "ingress", "allow_from", "subscriptions", "forward")
	// In the config file, an endpoint with neither a provider nor subscriptions is more likely a mistake.
	publishes := f["provider"].value == nil && f["secrets"].value == nil && (l.runTime || f["subscriptions"].value != nil)
	retry := event.DefaultRetry
	if publishes {
		retry = event.SendingRetry
	}
	e := &Endpoint{
		Name:      n.key,
		TTL:       f["ttl"].duration(0, limit.TTL),
		Retry:     readRetry(f["retry"], retry),
		Backlog:   readBacklog(f["backlog"], l.next.Backlog),
		Sign:      f["sign"].flag(),
		Ingress:   f["ingress"].flag(),
		AllowFrom: readAllowFrom(f["allow_from"]),
	}
	if !l.runTime {
		e.written = n.value
	}
	if publishes {
		return l.readPublishing(f, e)
	}
	if e.AllowFrom != nil && !e.Ingress {
		f["allow_from"].fail("limits only the ingress port, so it needs `ingress: true`")
	}
	b := binder{fields: f, settings: scheme.Settings{
		Tolerance: f["tolerance"].duration(0, limit.Tolerance),
		URL:       f["url"].text(),
		BaseURL:   f["base_url"].text(),
		Ack:       l.readAck(f["ack"]),
		Keys:      l.keys,
	}}
	wanted := l.readSecrets(f["secrets"])
	if len(l.mistakes) > before && f["provider"].empty() {
		return nil // The mistake may be a misspelling of "provider", so do not also report that key as missing.
	}
	if b.provider = l.findProvider(f["provider"]); b.provider == nil {
		return nil
	}
	facts := b.provider.Facts()
	b.settings.Options = readOptions(f["options"], facts.Options)
	eventType := cmp.Or(b.settings.Options["event_type"], facts.EventType, "none")
	e.Subscriptions = l.readSubscriptions(f["subscriptions"], e, eventType != "none")
	e.Forward = l.readForward(f["forward"], e)
	e.History = readHistory(f["history"], e.Ingress || len(e.Subscriptions) > 0)
	if e.Sign && !facts.CanSign {
		f["sign"].fail("Hookseal cannot sign as %s does; remove this", facts.Name)
	}
	if facts.Unsigned {
		checkUnsigned(f, e)
	}
	if len(l.mistakes) > before {
		return nil
	}
	last := l.lastEndpoint(e.Name)
	if e.Scheme, e.secrets = l.bind(e.Name, cmp.Or(last, &Endpoint{}).secrets, b, wanted); e.Scheme == nil {
		return last // No secret suits the new provider, so the old endpoint keeps serving.
	}
	if l.runTime {
		l.checkShownSources(f, e)
	}
	return e
}

// checkShownSources keeps whoever gives a definition at run time from having
// the sender's token or signature copied into an event's ID, type or ordering key.
func (l *loader) checkShownSources(f map[string]node, e *Endpoint) {
	report := func(at node, err error) {
		if err != nil {
			at.fail("%s", shownQuotes(err.Error()))
		}
	}
	report(f["options"], l.next.Catalog.CheckShownOptions(e.Scheme))
	for _, entry := range f["subscriptions"].entries() {
		sub := e.Subscription(entry.key)
		if sub.OrderBy != nil {
			report(entry, l.next.Catalog.CheckShownSource(e.Scheme, *sub.OrderBy))
		}
		for _, condition := range sub.Where {
			report(entry, l.next.Catalog.CheckShownSource(e.Scheme, condition.Source))
		}
	}
}

// readPublishing reads the rest of an endpoint that has no provider.
func (l *loader) readPublishing(f map[string]node, e *Endpoint) *Endpoint {
	given := map[string]bool{"ingress": e.Ingress, "sign": e.Sign}
	for _, key := range []string{"ingress", "sign", "tolerance", "url", "base_url", "options", "ack", "allow_from", "forward"} {
		if on, isFlag := given[key]; on || !isFlag && !f[key].empty() {
			f[key].fail("needs a provider, and an endpoint without one takes only Publish; name the sender under provider, or remove this")
		}
	}
	e.Subscriptions = l.readSubscriptions(f["subscriptions"], e, true)
	e.History = readHistory(f["history"], len(e.Subscriptions) > 0)
	return e
}

func (l *loader) lastEndpoint(name string) *Endpoint {
	if l.last == nil {
		return nil
	}
	return l.last.Endpoints[name]
}

func (l *loader) findProvider(n node) *scheme.Provider {
	if n.empty() {
		n.fail("missing; name the sender, such as stripe; `hookseal providers` lists them")
		return nil
	}
	provider, err := l.next.Catalog.Get(n.text())
	if err != nil {
		n.fail("%s", shownQuotes(err.Error()))
	}
	return provider
}

func readOptions(n node, known []scheme.Option) map[string]string {
	names := make([]string, len(known))
	for i, option := range known {
		names[i] = option.Name
	}
	options := map[string]string{}
	for name, option := range n.fields(names...) {
		if option.value != nil {
			options[name] = option.text()
		}
	}
	return options
}

// readAck returns nil if the endpoint keeps its provider's answer. Bind checks the values.
func (l *loader) readAck(n node) *scheme.Reply {
	if n.empty() {
		return nil
	}
	if n.value.Kind == yaml.ScalarNode {
		n.fail("expected status, content_type or body, as in {status: 204}")
		return nil
	}
	var ack scheme.AckDefinition
	fill(reflect.ValueOf(&ack).Elem(), n, 0)
	reply := ack.Reply()
	if l.runTime && len(reply.Body) > 0 {
		// The body is served under the ingress port's name, which all tenants share, so it may not run scripts.
		reply.Headers["Content-Security-Policy"] = "sandbox"
	}
	return &reply
}

func readRetry(n node, defaults event.Retry) event.Retry {
	f := n.fields("attempts", "base", "max")
	retry := event.Retry{Attempts: uint32(f["attempts"].count(int64(defaults.Attempts), math.MaxInt32))}
	// If only one of base and max is given, the default of the other is adjusted so that base <= max.
	base := f["base"].duration(0, limit.Delay)
	retry.Max = f["max"].duration(max(defaults.Max, base), limit.Delay)
	if retry.Base = base; base == 0 {
		retry.Base = min(defaults.Base, retry.Max)
	}
	if retry.Base > retry.Max {
		f["max"].fail("shorter than base, which is the first delay; raise it")
	}
	return retry
}
