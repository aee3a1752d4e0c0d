package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/auth"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/keycache"
	"github.com/hookseal/hookseal/server/internal/reload"
	"github.com/hookseal/hookseal/server/internal/service"
)

// signatures is the part of the API that needs no store. A client has it, and so has inProcess.
type signatures interface {
	Verify(context.Context, *pb.VerifyRequest) (*pb.VerifyResponse, error)
	Sign(context.Context, *pb.SignRequest) (*pb.SignResponse, error)
	ListProviders(context.Context, *pb.ListProvidersRequest) (*pb.ListProvidersResponse, error)
}

// catalogFlags say where providers and endpoints come from: this process, or a server.
type catalogFlags struct {
	Config string `placeholder:"FILE" help:"Take endpoints and providers from this config file, and ask no server."`
	Server remote `embed:""`
}

// ask runs a call against the server if one is named or the endpoint needs it, and otherwise in this process.
func ask[Res any](f *catalogFlags, endpoint string, call func(signatures) (*Res, error)) (result *Res, err error) {
	if f.Config == "" && (f.Server.Address != "" || endpoint != "") {
		err = f.Server.with(func(server *client.Client) error {
			result, err = call(server)
			return err
		})
		return result, err
	}
	keys := keycache.New(nil)
	cfg, err := config.Load(f.Config, keys)
	if err != nil {
		return nil, err
	}
	return call(inProcess{service.New(service.Options{Config: func() *config.Config { return cfg }, Keys: keys})})
}

// inProcess answers without a server, for whoever can read the config file.
type inProcess struct{ service *service.Service }

func (p inProcess) Verify(ctx context.Context, req *pb.VerifyRequest) (*pb.VerifyResponse, error) {
	return p.service.Verify(ctx, service.Call{Caller: auth.Unrestricted}, req).Wait(ctx)
}

func (p inProcess) Sign(ctx context.Context, req *pb.SignRequest) (*pb.SignResponse, error) {
	return p.service.Sign(ctx, service.Call{Caller: auth.Unrestricted}, req).Wait(ctx)
}

func (p inProcess) ListProviders(ctx context.Context, req *pb.ListProvidersRequest) (*pb.ListProvidersResponse, error) {
	return p.service.ListProviders(ctx, service.Call{Caller: auth.Unrestricted}, req)
}

// keyFlags say what to verify or sign with. No flag takes a secret, which would show in the list of processes.
type keyFlags struct {
	Endpoint   string            `short:"e" placeholder:"NAME" help:"An endpoint of the server, or of --config."`
	Provider   string            `short:"p" placeholder:"ID" help:"A provider, in place of an endpoint. Its secret is $$HOOKSEAL_SECRET, unless a flag says otherwise."`
	SecretEnv  []string          `sep:"none" placeholder:"VARIABLE" help:"Read a secret from this variable. Repeat for more."`
	SecretFile []string          `sep:"none" placeholder:"FILE" help:"Read a secret from this file. Repeat for more."`
	Option     map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"One of the provider's options. Repeat for more."`
}

// Validate is called by kong.
func (f *keyFlags) Validate() error {
	if (f.Endpoint == "") == (f.Provider == "") {
		return errors.New("give either --provider and a secret, or --endpoint")
	}
	return nil
}

// secrets does not repeat a flag's value in its errors, in case that is the secret itself.
func (f *keyFlags) secrets() ([]string, error) {
	var secrets []string
	for _, name := range f.SecretEnv {
		text, ok := os.LookupEnv(name)
		if !ok {
			return nil, errors.New("the variable of --secret-env is not set; export it, and give its name without a $")
		}
		secrets = append(secrets, text)
	}
	for _, path := range f.SecretFile {
		text, err := reload.Files{}.Read(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the file of --secret-file: %w", err)
		}
		secrets = append(secrets, string(text))
	}
	if text := os.Getenv("HOOKSEAL_SECRET"); text != "" && secrets == nil && f.Provider != "" {
		secrets = []string{text}
	}
	for i, text := range secrets {
		secrets[i] = strings.TrimRight(text, "\r\n")
	}
	return secrets, nil
}
