package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/scheme"
)

type providersCommand struct {
	ID      string       `arg:"" optional:"" help:"The provider to describe. Without it, all are listed."`
	JSON    bool         `help:"Print JSON."`
	Catalog catalogFlags `embed:""`
}

func (c *providersCommand) Run(ctx context.Context) error {
	list, err := ask(&c.Catalog, "", func(s signatures) (*pb.ListProvidersResponse, error) {
		return s.ListProviders(ctx, &pb.ListProvidersRequest{})
	})
	if err != nil {
		return err
	}
	if c.ID == "" && c.JSON {
		return printJSON(list)
	}
	if c.ID == "" {
		t := newTable()
		t.row("ID", "NAME", "SIGNED", "WINDOW", "RETRIES")
		for _, p := range list.GetProviders() {
			t.row(p.GetId(), p.GetName(), signedParts(p), spanOr(p.GetTolerance(), "none"), retriesOf(p))
		}
		return t.Flush()
	}
	i := slices.IndexFunc(list.GetProviders(), func(p *pb.Provider) bool { return strings.EqualFold(p.GetId(), c.ID) })
	if i < 0 {
		_, err := scheme.Builtin().Get(c.ID) // for its suggestion
		return cmp.Or(err, fmt.Errorf("the server has no provider %q; it may be an older version", c.ID))
	}
	if c.JSON {
		return printJSON(list.GetProviders()[i])
	}
	return printProvider(list.GetProviders()[i])
}

func printProvider(p *pb.Provider) error {
	t := newTable()
	t.row("ID", p.GetId())
	t.row("Name", p.GetName())
	t.row("Algorithm", p.GetAlgorithm())
	t.row("Secret", cmp.Or(p.GetSecret(), "none"))
	t.row("Signed", signedParts(p))
	t.row("Window", spanOr(p.GetTolerance(), "none"))
	t.row("Event ID", cmp.Or(p.GetEventId(), "none"))
	t.row("Many events", yesOrNo(p.GetManyEvents()))
	t.row("Retries", retriesOf(p))
	t.row("Can sign", yesOrNo(p.GetCanSign()))
	t.row("Handshake", yesOrNo(p.GetHandshake()))
	for _, option := range p.GetOptions() {
		name := option.GetName()
		if option.GetRequired() {
			name += " (required)"
		}
		t.row("Option", name+": "+option.GetHelp())
	}
	t.row("Caveat", cmp.Or(p.GetCaveat(), "-"))
	t.row("Confirmed", cmp.Or(p.GetConfirmed(), "-"))
	return t.Flush()
}

func signedParts(p *pb.Provider) string {
	var parts []string
	add := func(signed bool, part string) {
		if signed {
			parts = append(parts, part)
		}
	}
	add(p.GetBodySigned(), "body")
	add(p.GetTimestampSigned(), "time")
	add(p.GetEventIdSigned(), "ID")
	add(p.GetUrlSigned(), "URL")
	return cmp.Or(strings.Join(parts, ", "), "-")
}

func retriesOf(p *pb.Provider) string {
	switch p.GetRetries() {
	case pb.Retries_RETRIES_NEVER:
		return "never"
	case pb.Retries_RETRIES_YES:
		return spanOr(p.GetRetryHorizon(), "yes")
	default:
		return "unknown"
	}
}

func spanOr(span *durationpb.Duration, unset string) string {
	const day = 24 * time.Hour
	switch d := span.AsDuration(); {
	case d == 0:
		return unset
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day) // and not weeks
	default:
		return str2duration.String(d)
	}
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
