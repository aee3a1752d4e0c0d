package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/endpoints"
	"github.com/hookseal/hookseal/server/internal/keyring"
	"github.com/hookseal/hookseal/server/internal/reload"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

// pollEvery is how often the server looks for a change in its files.
const pollEvery = time.Second

// settings is all that a server reads from files, and reloads.
type settings struct {
	config *reload.Value[config.Config]
	// tls is for gRPC and the JSON API. It and ingressTLS are nil without TLS.
	tls, ingressTLS *reload.Value[tls.Config]
	keyring         *reload.Value[keyring.Ring]
	// endpoints checks each reload against what is stored. It is nil until the store is open.
	endpoints *endpoints.Registry
	// reloaded is called after each reload of the config.
	reloaded func()
}

func loadSettings(opts Options, keys scheme.KeySource, log *slog.Logger) (_ *settings, err error) {
	s := &settings{reloaded: func() {}}
	s.config, err = reload.New(checked(s, config.Loader(opts.Config, keys), (*endpoints.Registry).CheckConfig), func(err error) {
		s.reloaded()
		switch cfg := s.config.Get(); {
		case s.config.Failed():
			log.Error("the config was not reloaded, and the last good one stays in use", "error", err)
		case err != nil:
			log.Error("the config was reloaded, but some endpoints keep their last good secrets", "error", err)
		default:
			log.Info("the config was reloaded", "endpoints", len(cfg.Endpoints))
		}
	})
	if err != nil {
		return nil, err
	}
	if s.config.Get().EmptyFile {
		log.Warn("the config file is empty or has only comments, so it defines no endpoints and no callers", "file", opts.Config)
	}
	if s.keyring, err = s.loadKeyring(opts.KeyFile, log); err != nil {
		return nil, err
	}
	files := config.TLSFiles{Cert: opts.TLSCert, Key: opts.TLSKey, ClientCA: opts.TLSClientCA, Flag: "--tls"}
	if s.tls, err = loadTLS(files, opts.Plaintext, log); err != nil {
		return nil, err
	}
	files = config.TLSFiles{Cert: opts.IngressTLSCert, Key: opts.IngressTLSKey, Flag: "--ingress-tls"}
	s.ingressTLS, err = loadTLS(files, opts.IngressPlaintext, log)
	return s, err
}

// loadTLS returns nil if no file is named.
func loadTLS(files config.TLSFiles, plaintext bool, log *slog.Logger) (*reload.Value[tls.Config], error) {
	if files == (config.TLSFiles{Flag: files.Flag}) {
		return nil, nil
	}
	if plaintext {
		return nil, fmt.Errorf("%splaintext contradicts the %s flags; give one or the other", strings.TrimSuffix(files.Flag, "tls"), files.Flag)
	}
	return reload.New(files.Load, func(err error) {
		if err != nil {
			log.Error("the TLS files were not reloaded, and the last good ones stay in use", "error", err)
		} else {
			log.Info("the TLS files were reloaded", "certificate", files.Cert)
		}
	})
}

// tlsFiles returns the TLS settings of the ports that have any.
func (s *settings) tlsFiles() []*reload.Value[tls.Config] {
	return slices.DeleteFunc([]*reload.Value[tls.Config]{s.tls, s.ingressTLS}, func(v *reload.Value[tls.Config]) bool { return v == nil })
}

// tlsFailed reports whether the last reload of any TLS files failed.
func (s *settings) tlsFailed() bool {
	return slices.ContainsFunc(s.tlsFiles(), (*reload.Value[tls.Config]).Failed)
}

// credentials give each new connection the latest certificates.
func (s *settings) credentials() credentials.TransportCredentials {
	if s.tls == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(&tls.Config{
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return s.tls.Get(), nil },
	})
}

// watch reloads whatever changes, until stopping is closed.
func (s *settings) watch(stopping <-chan struct{}) {
	for {
		select {
		case <-stopping:
			return
		case <-time.After(pollEvery):
			s.config.Poll()
			s.keyring.Poll()
			for _, files := range s.tlsFiles() {
				files.Poll()
			}
		}
	}
}

// Reload reads the config, its secrets, the key file and the TLS files again, without waiting
// to notice a change. It logs the outcome. What is broken keeps its last good value.
func (s *Server) Reload() error {
	err := errors.Join(s.settings.config.Reload(), s.settings.keyring.Reload())
	for _, files := range s.settings.tlsFiles() {
		err = errors.Join(err, files.Reload())
	}
	return err
}
