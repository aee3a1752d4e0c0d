package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/config"
	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
	"github.com/hookseal/hookseal/server/internal/reload"
)

type endpointsCommand struct {
	Put    putEndpointCommand    `cmd:"" help:"Create an endpoint on a running server, or replace its definition."`
	Get    getEndpointCommand    `cmd:"" help:"Print an endpoint's definition, without its secrets."`
	List   listEndpointsCommand  `cmd:"" help:"List the endpoints."`
	Rotate rotateSecretCommand   `cmd:"" help:"Add a secret, and let the older ones expire."`
	Delete deleteEndpointCommand `cmd:"" help:"Delete an endpoint, with its events and history."`
}

type putEndpointCommand struct {
	Name   string `arg:"" help:"Such as billing, or shops/acme for a tenant of the group shops."`
	File   string `arg:"" help:"The endpoint's keys as in the config file, in YAML or JSON. - is standard input."`
	JSON   bool   `help:"Print JSON."`
	Server remote `embed:""`
}

func (*putEndpointCommand) Help() string {
	return `Secrets that name a variable or a file are read here, and sent as values. A secret may also be
{value: TEXT}, {generate: hmac}, {generate: ed25519}, or {id: ID} to keep one that is stored.`
}

func (c *putEndpointCommand) Run(ctx context.Context) error {
	text, err := readInput(c.File)
	if err != nil {
		return err
	}
	definition, err := config.InlineSecrets(text, c.File)
	if err != nil {
		return err
	}
	return c.Server.with(func(server *client.Client) error {
		resp, err := server.PutEndpoint(ctx, &pb.PutEndpointRequest{Endpoint: c.Name, Definition: definition})
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(resp)
		}
		lines := []string{fmt.Sprintf("Stored %s, as version %d.", c.Name, resp.GetEndpoint().GetVersion())}
		if url := resp.GetEndpoint().GetIngressUrl(); url != "" {
			lines = append(lines, "Senders post to "+url)
		}
		for _, secret := range resp.GetGeneratedSecrets() {
			lines = append(lines, describeGenerated(secret))
		}
		return printLines(lines)
	})
}

func describeGenerated(secret *pb.GeneratedSecret) string {
	owner := cmp.Or(secret.GetSubscription(), "the endpoint")
	if secret.GetForward() {
		owner = "the forward URL"
	}
	if strings.HasPrefix(secret.GetValue(), "whpk_") {
		return fmt.Sprintf("The public key for %s: %s", owner, secret.GetValue())
	}
	return fmt.Sprintf("The secret for %s, which cannot be shown again: %s", owner, secret.GetValue())
}

type getEndpointCommand struct {
	Name   string `arg:"" help:"The endpoint."`
	JSON   bool   `help:"Print JSON."`
	Server remote `embed:""`
}

func (*getEndpointCommand) Help() string {
	return `The output can be edited and given to "hookseal endpoints put", which keeps the secrets that it names by ID.`
}

func (c *getEndpointCommand) Run(ctx context.Context) error {
	return c.Server.with(func(server *client.Client) error {
		resp, err := server.GetEndpoint(ctx, &pb.GetEndpointRequest{Endpoint: c.Name})
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(resp.GetEndpoint())
		}
		if problem := resp.GetEndpoint().GetProblem(); problem != "" {
			printNote(printableLines(problem))
		}
		return printBody([]byte(resp.GetEndpoint().GetDefinition()))
	})
}

type listEndpointsCommand struct {
	Prefix string `arg:"" optional:"" help:"Only names that start with this, such as shops/."`
	JSON   bool   `help:"Print a line of JSON for each."`
	Server remote `embed:""`
}

func (c *listEndpointsCommand) Run(ctx context.Context) error {
	return c.Server.with(func(server *client.Client) error {
		t, count := newTable(), 0
		t.row("NAME", "PROVIDER", "SUBSCRIPTIONS", "SOURCE", "INGRESS")
		for e, err := range server.Endpoints(ctx, &pb.ListEndpointsRequest{Prefix: c.Prefix, PageSize: limit.Page}) {
			if err == nil && c.JSON {
				err = printJSON(e)
			}
			if err != nil {
				return err
			}
			t.row(e.GetName(), cmp.Or(e.GetProvider(), "-"), len(e.GetSubscriptions()), sourceOf(e), cmp.Or(e.GetIngressUrl(), "-"))
			count++
		}
		switch {
		case c.JSON:
			return nil
		case count == 0:
			return printLines([]string{"There is no such endpoint."})
		}
		return t.Flush()
	})
}

func sourceOf(e *pb.Endpoint) string {
	switch {
	case e.GetFromFile():
		return "config file"
	case e.GetProblem() != "":
		return "run time (broken)"
	default:
		return "run time"
	}
}

type rotateSecretCommand struct {
	Name         string        `arg:"" help:"The endpoint."`
	Subscription string        `arg:"" optional:"" help:"The subscription whose pushes the secret signs. Without it, the secret is the endpoint's own."`
	Forward      bool          `help:"Rotate the secret of the endpoint's forward URL."`
	SecretFile   string        `placeholder:"FILE" help:"Read the new secret from this file, or from standard input for -. Without it, one is generated."`
	Generate     string        `placeholder:"KIND" help:"hmac or ed25519; by default the kind of the newest secret."`
	KeepOld      time.Duration `default:"24h" help:"How long the older secrets stay in use. 0 removes them at once."`
	Server       remote        `embed:""`
}

func (c *rotateSecretCommand) Run(ctx context.Context) error {
	req := &pb.RotateSecretRequest{Endpoint: c.Name, Subscription: c.Subscription, Forward: c.Forward, Generate: c.Generate, KeepOld: durationpb.New(c.KeepOld)}
	if c.SecretFile != "" {
		read := reload.Files{}.Read
		if c.SecretFile == "-" {
			read = readInput
		}
		text, err := read(c.SecretFile)
		if err != nil {
			return fmt.Errorf("cannot read --secret-file: %w", err) // The path is left out, because it may be the secret itself.
		}
		if req.Value = strings.TrimRight(string(text), "\r\n"); req.Value == "" {
			return errors.New("the file of --secret-file is empty")
		}
	}
	return c.Server.with(func(server *client.Client) error {
		resp, err := server.RotateSecret(ctx, req)
		if err != nil {
			return err
		}
		var lines []string
		for _, secret := range resp.GetSecrets() {
			until := "is in use"
			if secret.GetExpiresAt() != nil {
				until += " until " + timeOf(secret.GetExpiresAt().AsTime())
			}
			lines = append(lines, fmt.Sprintf("Secret %s %s.", secret.GetId(), until))
		}
		if generated := resp.GetGeneratedSecret(); generated != nil {
			lines = append(lines, describeGenerated(generated))
		}
		return printLines(lines)
	})
}

type deleteEndpointCommand struct {
	Name   string `arg:"" help:"The endpoint."`
	Force  bool   `help:"Also delete the events that are still in its inboxes."`
	Server remote `embed:""`
}

func (c *deleteEndpointCommand) Run(ctx context.Context) error {
	return c.Server.with(func(server *client.Client) error {
		_, err := server.DeleteEndpoint(ctx, &pb.DeleteEndpointRequest{Endpoint: c.Name, Force: c.Force})
		if failure, ok := errors.AsType[*client.Error](err); ok && failure.Reason == string(fault.NotEmpty) {
			return fmt.Errorf("%w\nAdd --force to delete the events too", err)
		}
		if err != nil {
			return err
		}
		return printLines([]string{"Deleted " + c.Name + ". Its name is free again once its data has been purged."})
	})
}
