package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/xhit/go-str2duration/v2"

	"github.com/hookseal/hookseal/server/internal/backup"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/scheme"
	"github.com/hookseal/hookseal/server/internal/store/badgerstore"
	"github.com/hookseal/hookseal/server/internal/transport/http/ingress"
)

type checkCommand struct {
	File      string `arg:"" optional:"" help:"The config file."`
	Config    string `env:"HOOKSEAL_CONFIG" placeholder:"FILE" help:"The config file, given as it is to serve."`
	PublicURL string `env:"HOOKSEAL_PUBLIC_URL" name:"public-url" placeholder:"URL" help:"The --public-url that you give to serve. Without it, check names the endpoints that need one."`
	// Data ignores HOOKSEAL_DATA. Otherwise checking a config on a server's own host would fail on its locked directory.
	Data string `type:"path" placeholder:"DIR" help:"A data directory to check for damage. No server may be using it."`
}

func (c *checkCommand) Run(ctx context.Context) error {
	if c.Data != "" {
		if err := checkData(ctx, c.Data); err != nil || c.File == "" && c.Config == "" {
			return err
		}
	}
	path := cmp.Or(c.File, c.Config)
	if path == "" {
		return errors.New("name the file to check, as in `hookseal check hookseal.yaml`, or a data directory with --data")
	}
	cfg, err := config.Load(path, nil)
	if err != nil {
		return err
	}
	if cfg.EmptyFile {
		return fmt.Errorf("%s: the file is empty, or has only comments; check what writes or mounts it, or write `endpoints: {}` if you mean to have none", path)
	}
	publicURL, err := ingress.ParsePublicURL(c.PublicURL)
	if err != nil {
		return err
	}
	describeConfig(os.Stdout, cfg)
	if publicURL == "" {
		advisePublicURL(os.Stdout, cfg)
	}
	return nil
}

// checkData reads every event and payload, by writing a backup that it throws away.
func checkData(ctx context.Context, dir string) error {
	return badgerstore.Inspect(ctx, dir, func(store badgerstore.Inspection) error {
		var events uint64
		err := backup.Write(ctx, store, func(_ []byte, soFar uint64) error {
			events = soFar
			return nil
		})
		if err == nil {
			fmt.Printf("The data directory is whole: %s.\n", countOf(events))
		}
		return err
	})
}

// describeConfig prints how the server would read the file, with the defaults filled in.
func describeConfig(w io.Writer, cfg *config.Config) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Endpoints)) {
		e := cfg.Endpoints[name]
		if e.Scheme == nil {
			fmt.Fprintf(w, "%s: no provider, so it takes only Publish\n", name)
			continue
		}
		facts := []string{e.Scheme.Provider().ID}
		for _, secret := range e.Secrets() {
			facts = append(facts, fmt.Sprintf("secret %q%s", secret.ID, describeExpiry(secret.Expires)))
		}
		if window := e.Scheme.Window(); window > 0 {
			facts = append(facts, "tolerance "+str2duration.String(window))
		}
		if e.Sign {
			facts = append(facts, "signs")
		}
		if e.Ingress {
			facts = append(facts, "ingress at "+ingress.PathPrefix+name)
		}
		fmt.Fprintf(w, "%s: %s\n", name, strings.Join(facts, ", "))
	}
	callers := "no callers, so anyone on loopback may call"
	if cfg.Callers != nil {
		callers = english.Plural(len(cfg.Callers.All), "caller", "")
	}
	fmt.Fprintf(w, "The config is good: %s, %s.\n", english.Plural(len(cfg.Endpoints), "endpoint", ""), callers)
}

// advisePublicURL names the ingress endpoints whose signatures would fail behind a proxy.
func advisePublicURL(w io.Writer, cfg *config.Config) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Endpoints)) {
		e := cfg.Endpoints[name]
		if !e.Ingress {
			continue
		}
		hasOwnURL := e.Scheme.URL(scheme.Request{URL: "/"}) != "/"
		if facts := e.Scheme.Provider().Facts(); facts.URLSigned && !hasOwnURL {
			fmt.Fprintf(w, "%s signs the URL of %s. Behind a proxy or tunnel, serve with --public-url https://YOUR-HOST.\n", facts.Name, name)
		}
	}
}

func describeExpiry(at time.Time) string {
	switch {
	case at.IsZero():
		return ""
	case at.Before(time.Now()):
		return " (expired)"
	default:
		return " until " + timeOf(at)
	}
}
