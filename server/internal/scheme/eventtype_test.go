package scheme_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/scheme"
	"github.com/hookseal/hookseal/server/internal/scheme/schemetest"
)

func types(result scheme.Result) []string {
	list := []string{}
	for _, e := range result.Events {
		list = append(list, e.Type)
	}
	return list
}

func TestEventTypeOption(t *testing.T) {
	long := strings.Repeat("a", 255)
	for _, c := range []struct{ option, header, body, want string }{
		{"", "push", `{}`, "push"},
		{"", "", `{}`, ""},
		{"", "a\xffb", `{}`, "a\uFFFDb"},
		{"", long + "é", `{}`, long},
		{"none", "push", `{}`, ""},
		{"json:action", "issues", `{"action":"opened"}`, "opened"},
		{"json:action", "issues", `{"action":{"a":1}}`, ""},
		{"json:action", "issues", `{"a":1,"action":"last"}` + "\n", "last"},
		{"json:action", "issues", `{"a":1,"action":"a,b"}`, "a,b"},
		{"json:action", "issues", `{"action":"first","action":"last"}`, "last"},
		{"json:action", "issues", `{"a":1,"action":7}`, "7"},
		{"json:action", "issues", `{"action":"own","a":{"b":1,"action":"nested"}}`, "own"},
		{"json:action", "issues", `{"action":"own","a":",\"action\":\"quoted\"}"}`, "own"},
		{"json:action", "issues", `[{"a":1,"action":"listed"}]`, ""},
		{"json:a.action", "issues", `{"action":"outer","a":{"action":"inner"}}`, "inner"},
		{"{header:X-GitHub-Event}[.{json:action}]", "issues", `{"action":"opened"}`, "issues.opened"},
		{"{header:X-GitHub-Event}[.{json:action}]", "push", `{}`, "push"},
		{"{header:X-GitHub-Event}.{json:action}", "push", `{}`, ""},
	} {
		s := bind(t, "github", scheme.Settings{Options: strs{"event_type": c.option}})
		r := sign(t, s, with(post(c.body), strs{"X-GitHub-Event": c.header}), now)
		if got := types(expect(t, s, r, "")); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	for option, words := range (strs{"type": "json:PATH", "{body}": "only sources"}) {
		_, err := provider(t, "github").Bind(scheme.Settings{Secrets: secrets(secret), Options: strs{"event_type": option}})
		expectFault(t, err, fault.OptionInvalid, words)
	}
}

func TestEachEventOfADeliveryHasItsOwnType(t *testing.T) {
	s := bind(t, "line", scheme.Settings{})
	r := sign(t, s, post(`{"type":"outer","events":[{"type":"follow"},{},{"type":"message"}]}`), now)
	if got := types(expect(t, s, r, "")); !slices.Equal(got, []string{"follow", "", "message"}) {
		t.Errorf("got %q", got)
	}
}

func TestFactsSayWhetherTheTypeIsSigned(t *testing.T) {
	for id, want := range map[string]bool{"stripe": true, "line": true, "github": false, "dropbox": false} {
		if got := provider(t, id).Facts().EventTypeSigned; got != want {
			t.Errorf("%s: got %t", id, got)
		}
	}
}

func TestEveryProviderFindsItsEventType(t *testing.T) {
	// The vectors of these providers have no type in them.
	samples := map[string]struct {
		request scheme.Request
		want    string
	}{
		"asana":           {post(`{"events":[{"action":"changed","resource":{"resource_type":"task"}}]}`), "task.changed"},
		"hubspot":         {post(`[{"subscriptionType":"contact.creation"}]`), "contact.creation"},
		"modern-treasury": {with(post(`{"event":"created"}`), strs{"X-Topic": "payment_order"}), "payment_order.created"},
		"netlify":         {with(post(`{}`), strs{"X-Netlify-Event": "deploy_created"}), "deploy_created"},
		"sanity":          {with(post(`{}`), strs{"sanity-operation": "update"}), "update"},
		"terraform":       {post(`{"notifications":[{"trigger":"run:completed"}]}`), "run:completed"},
		"twilio":          {post(`EventType=onMessageAdded`), "onMessageAdded"},
		"zendesk":         {post(`{"type":"zen:event-type:user.created"}`), "zen:event-type:user.created"},
	}
	found := map[string]bool{}
	for id, c := range samples {
		s := bind(t, id, scheme.Settings{URL: "https://a.example/in"})
		if got := types(expect(t, s, sign(t, s, c.request, now), "")); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", id, got, c.want)
		}
		found[id] = true
	}
	for _, v := range schemetest.Vectors(t) {
		if v.EventType != "" {
			found[v.Provider] = true // TestVectors compares it
		}
	}
	for _, p := range scheme.Builtin().All() {
		if p.Facts().EventType != "" && !found[p.ID] {
			t.Errorf("%s needs a vector with an event_type", p.ID)
		}
	}
}

func TestTextInAJSONBodyIsNoFormField(t *testing.T) {
	const text = `{"Body":"&EventType=chosen&"}`
	s := bind(t, "twilio", scheme.Settings{})
	r := sign(t, s, scheme.Request{URL: twilioURL + "&" + hashParameter(text), Body: []byte(text)}, now)
	if got := types(expect(t, s, r, "")); !slices.Equal(got, []string{""}) {
		t.Errorf("got %q", got)
	}
}
