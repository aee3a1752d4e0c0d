package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/savedrequest"
	"github.com/hookseal/hookseal/server/internal/scheme"
	"github.com/hookseal/hookseal/server/internal/transport/http/ingress"
)

// exampleIngress is the address that the docs and `make run` use.
const exampleIngress = "127.0.0.1:8400"

type initCommand struct {
	Provider string            `arg:"" help:"The sender, such as stripe. 'hookseal providers' lists them."`
	Endpoint string            `short:"e" placeholder:"NAME" help:"The endpoint's name (default: the provider's)."`
	Option   map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"One of the provider's options. Repeat for more."`
	Config   string            `default:"hookseal.yaml" placeholder:"FILE" help:"The file to write, by default ${default}. It must not exist."`
}

// starter is a first config, which has one endpoint.
type starter struct {
	provider *scheme.Provider
	facts    scheme.Facts
	endpoint string
	options  map[string]string
	// variable holds the secret. It is empty for a provider that needs none.
	variable string
}

func (c *initCommand) Run() error {
	provider, err := scheme.Builtin().Get(strings.ToLower(c.Provider))
	if err != nil {
		return err
	}
	s := starter{provider: provider, facts: provider.Facts(), endpoint: cmp.Or(c.Endpoint, provider.ID), options: c.Option}
	if s.facts.Secret != "" {
		s.variable = strings.ToUpper(strings.ReplaceAll(provider.ID, "-", "_")) + "_WEBHOOK_SECRET"
	}
	if err := s.check(); err != nil {
		return err
	}
	file, err := os.OpenFile(c.Config, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) // It holds no secret.
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; add this under its endpoints, or name a new file with --config:\n\n%s", c.Config, s.entry())
	} else if err != nil {
		return err
	}
	_, err = file.WriteString("endpoints:\n" + s.entry())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. Next:\n", c.Config)
	for i, step := range s.nextSteps(c.Config) {
		fmt.Printf("\n%d. %s\n", i+1, step)
	}
	return nil
}

// check finds what would keep the config from loading, apart from its secret.
func (s starter) check() error {
	if !config.ValidName(s.endpoint) {
		return errors.New("--endpoint needs a short name with no space, / or *, such as billing")
	}
	if s.facts.Unsigned {
		return errors.New("unsigned needs the sender's addresses under allow_from, so write its endpoint by hand " +
			"(see docs/providers.md), or choose url-token")
	}
	_, err := s.provider.Bind(scheme.Settings{Options: s.options})
	if mistake, ok := errors.AsType[*scheme.SettingError](err); ok && mistake.Setting != scheme.SettingSecrets {
		return fmt.Errorf("%w\nGive each option as --option NAME=VALUE", err)
	}
	return nil
}

// entry returns the endpoint as YAML, whose double quotes take the same escapes as Go's.
func (s starter) entry() string {
	name := s.endpoint
	if name != s.provider.ID {
		name = strconv.Quote(name)
	}
	lines := []string{"  " + name + ":", "provider: " + s.provider.ID}
	switch {
	case s.facts.SecretFromSetup:
		lines = append(lines, "# Once the secret has arrived: secrets: [{env: "+s.variable+"}]")
	case s.variable != "":
		lines = append(lines, "secrets: [{env: "+s.variable+"}]")
	}
	if len(s.options) > 0 {
		lines = append(lines, "options:")
	}
	for _, option := range slices.Sorted(maps.Keys(s.options)) {
		lines = append(lines, fmt.Sprintf("  %s: %q", option, s.options[option]))
	}
	return strings.Join(append(lines, "ingress: true\n"), "\n    ")
}

func (s starter) nextSteps(file string) (steps []string) {
	add := func(text, command string) { steps = append(steps, text+"\n\n     "+command) }
	path := ingress.PathPrefix + url.PathEscape(s.endpoint)
	hasSecret := s.variable != "" && !s.facts.SecretFromSetup
	if hasSecret {
		add("Set the secret, which is "+s.facts.Secret+":", "export "+s.variable+"=...")
	}
	add("Start the server:", "hookseal serve --config "+shellWord(file)+" --ingress-listen "+exampleIngress+" &")
	if hasSecret && s.acceptsTestEvent() {
		command := fmt.Sprintf("echo '%s' | hookseal sign - --provider %s --secret-env %s", testEvent, s.provider.ID, s.variable)
		for _, option := range slices.Sorted(maps.Keys(s.options)) {
			command += " --option " + shellWord(option+"="+s.options[option])
		}
		add("Send it a signed test delivery:", command+" --send "+shellWord("http://"+exampleIngress+path))
	}
	publish := "Put the ingress port on the internet with HTTPS (see docs/ingress.md), and give " + s.facts.Name + " this URL"
	if s.facts.URLSigned {
		publish += ".\n   It signs the URL, so behind a proxy or tunnel also serve with --public-url https://YOUR-HOST"
	}
	if parameter := s.facts.TokenParameter; parameter != "" {
		path += "?" + url.QueryEscape(cmp.Or(s.options["parameter"], parameter)) + "=YOUR-SECRET"
	}
	add(publish+":", "https://YOUR-HOST"+path)
	if s.facts.SecretFromSetup {
		add("Read the secret that "+s.facts.Name+" then sends, and add it as the config's comment says:", "hookseal setup-tokens "+shellWord(s.endpoint))
	}
	add("See the events that are waiting for your worker (see docs/inbox.md):", "hookseal events list "+shellWord(s.endpoint))
	return steps
}

var plainWord = regexp.MustCompile(`^[\w./:=-]+$`)

// shellWord quotes text only if a shell needs that.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return savedrequest.ShellQuote(text)
}

const testEvent = `{"id":"evt_1"}`

// testSecrets has a secret in each form that a provider with a shared secret may demand.
var testSecrets = []string{"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", "whsec_n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is"}

// acceptsTestEvent reports whether testEvent can be signed with the secret that verifies
// it. That is not so for a provider with a private key, or one that signs certain fields.
func (s starter) acceptsTestEvent() bool {
	return slices.ContainsFunc(testSecrets, func(secret string) bool {
		bound, err := s.provider.Bind(scheme.Settings{Options: s.options, Secrets: []scheme.Secret{scheme.NewSecret("test", secret, time.Time{})}})
		if err != nil {
			return false
		}
		request := scheme.Request{URL: "http://" + exampleIngress + ingress.PathPrefix, Body: []byte(testEvent)}
		_, err = bound.Sign(request, "", time.Time{}, time.Now())
		return err == nil
	})
}
