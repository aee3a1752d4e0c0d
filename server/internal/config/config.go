// Package config reads the config file. It is strict: each mistake is reported
// with its file, line, key and remedy, and never with a secret.
package config

import (
	"errors"
	"fmt"
	"math"

	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/reload"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// Config is a loaded config file. It never changes: a reload creates a new one.
type Config struct {
	Catalog   *scheme.Catalog
	Endpoints map[string]*Endpoint
	// Backlog applies to calls with inline secrets, and to endpoints that set no backlog.
	Backlog Backlog
	History HistoryCaps
	// Callers is nil when the file has no such key, and then anyone may call.
	Callers *auth.Directory
	// Stale names the endpoints with a secret that the last reload could not use.
	Stale []string
	// EmptyFile is set if the file has nothing but comments, which is usually a mistake. A server starts all the same.
	EmptyFile bool
}

// Backlog caps the total size of an endpoint's inboxes, such as "billing" and "billing/eu".
type Backlog struct{ Events, Bytes int64 }

var defaultBacklog = Backlog{Events: 10_000_000, Bytes: 8 << 30}

// Load reads the config file at path, and its secrets. No path gives the empty config.
func Load(path string, keys scheme.KeySource) (*Config, error) {
	return Loader(path, keys)(reload.Files{}, nil)
}

// Loader is Load for a running server. After the first time, a broken secret
// fails only its own endpoint, which keeps the secrets that it had: the result
// is then both a Config and an error.
func Loader(path string, keys scheme.KeySource) reload.Loader[Config] {
	return func(files reload.Files, last *Config) (*Config, error) {
		l := &loader{document: document{path: path}, files: files, keys: keys, last: last}
		return l.load()
	}
}

type loader struct {
	document
	files reload.Files
	keys  scheme.KeySource
	last  *Config // the config in use, or nil on the first load
	next  Config
	// runTime is set for a definition that a caller gave, whose secrets are values and whose URLs are a stranger's.
	runTime bool
	// secretErrors are kept apart from the mistakes in the file, because they do not stop a reload.
	secretErrors []error
}

func (l *loader) load() (*Config, error) {
	root, err := l.read()
	if err != nil {
		return nil, err
	}
	f := root.fields("endpoints", "callers", "providers", "backlog", "history")
	l.next.Backlog = readBacklog(f["backlog"], defaultBacklog)
	l.next.History = readHistoryCaps(f["history"])
	l.next.Callers = readCallers(f["callers"])
	if l.next.Catalog = readProviders(f["providers"]); l.next.Catalog != nil {
		l.readEndpoints(f["endpoints"])
	}
	if l.last != nil && l.last.Callers != nil && l.next.Callers == nil {
		f["callers"].fail("missing, which would let anyone call; put it back, or restart the server to run without callers")
	}
	if len(l.mistakes) > 0 || l.last == nil && len(l.secretErrors) > 0 {
		return nil, summary(append(l.mistakes, l.secretErrors...))
	}
	// Return a copy. A pointer into the loader would keep l.last, and so every earlier config, in memory.
	return new(l.next), summary(l.secretErrors)
}

func (l *loader) read() (node, error) {
	if l.path == "" {
		return node{}, nil
	}
	text, err := l.files.Read(l.path)
	if err != nil {
		return node{}, fmt.Errorf("cannot read the config file %s: %w", l.path, err)
	}
	root, err := l.parse(text)
	if l.next.EmptyFile = root.empty(); err == nil && l.next.EmptyFile && l.last != nil && !l.last.EmptyFile {
		err = root.errorf("the file is empty, as if a write had failed; to remove every endpoint, write `endpoints: {}`")
	}
	return root, err
}

func readBacklog(n node, fallback Backlog) Backlog {
	f := n.fields("events", "bytes")
	return Backlog{Events: f["events"].count(fallback.Events, math.MaxInt32), Bytes: f["bytes"].size(fallback.Bytes)}
}

// summary joins errors, one on each line, and counts those past the first 20.
func summary(errs []error) error {
	const most = 20
	if len(errs) > most {
		errs = append(errs[:most], fmt.Errorf("and %d more", len(errs)-most))
	}
	return errors.Join(errs...)
}
