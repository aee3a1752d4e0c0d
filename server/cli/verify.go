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
	"github.com/hookseal/hookseal/server/internal/savedrequest"
)

type verifyCommand struct {
	Request    string        `arg:"" optional:"" help:"A saved HTTP request: headers, an empty line and the body, or a HAR file or request bin's export. - is standard input."`
	Body       string        `placeholder:"FILE" help:"The body alone, with its headers in --header or in the saved request."`
	Entry      int           `placeholder:"NUMBER" help:"Which request to take from an export of several, counting from 1."`
	Parts      requestFlags  `embed:""`
	Keys       keyFlags      `embed:""`
	ReceivedAt instant       `placeholder:"TIME" help:"Check the timestamp against this time, in Unix seconds or RFC 3339 (default now)."`
	Tolerance  time.Duration `placeholder:"DURATION" help:"How old the timestamp may be, such as 10m. It can only narrow an endpoint's."`
	JSON       bool          `help:"Print the verdict as JSON."`
	Catalog    catalogFlags  `embed:""`
}

// rejectedError gives a rejected delivery its own exit status, so that a script can tell it from a
// failure of the command. It has no text, because the verdict or the answer is already printed.
type rejectedError struct{}

func (rejectedError) Error() string { return "" }
func (rejectedError) ExitCode() int { return 2 }

func (*verifyCommand) Help() string {
	return `Exits with 0 if the request is valid, 2 if it is rejected, and 1 on an error.

  hookseal verify --provider stripe --secret-env STRIPE_WEBHOOK_SECRET request.txt
  hookseal verify --endpoint billing --body event.json -H 'Stripe-Signature: t=...'`
}

func (c *verifyCommand) Run(ctx context.Context) error {
	req, err := c.request()
	if err != nil {
		return err
	}
	verdict, err := ask(&c.Catalog, req.GetEndpoint(), func(s signatures) (*pb.VerifyResponse, error) { return s.Verify(ctx, req) })
	if rejection, ok := errors.AsType[*client.VerificationError](err); ok {
		verdict, err = rejection.Response, nil
	}
	if err != nil {
		return err
	}
	if c.JSON {
		err = printJSON(verdict)
	} else {
		err = printLines(c.describe(verdict))
	}
	if err == nil && !verdict.GetValid() {
		return rejectedError{}
	}
	return err
}

func (c *verifyCommand) request() (*pb.VerifyRequest, error) {
	saved, err := c.readSaved()
	if err != nil {
		return nil, err
	}
	req := &pb.VerifyRequest{
		Endpoint: c.Keys.Endpoint, Provider: c.Keys.Provider, Options: c.Keys.Option,
		Url: cmp.Or(c.Parts.URL, saved.URL), Method: cmp.Or(c.Parts.Method, saved.Method), Body: saved.Body,
		ReceivedAt: c.ReceivedAt.at, Tolerance: durationpb.New(c.Tolerance),
	}
	if req.Headers, err = c.Parts.headers(saved.Header); err != nil {
		return nil, err
	}
	req.Secrets, err = c.Keys.secrets()
	return req, err
}

func (c *verifyCommand) readSaved() (saved *savedrequest.Request, err error) {
	saved = &savedrequest.Request{}
	switch {
	case c.Request == "" && c.Body == "":
		return nil, errors.New("give the file of a saved request, or --body and --header")
	case c.Request != "":
		file, err := readInput(c.Request)
		if err != nil {
			return nil, err
		}
		if saved, err = savedrequest.Parse(file, c.Entry, c.Body != ""); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Request, err)
		}
	}
	switch {
	case c.Body == "":
		for _, note := range saved.Notes {
			printNote(note)
		}
	case c.Body == c.Request || !saved.BodyParsed && strings.TrimSpace(string(saved.Body)) != "":
		return nil, errors.New("the saved request has a body of its own: leave out --body, or save only the headers")
	default:
		saved.Body, err = readInput(c.Body)
	}
	return saved, err
}

func (c *verifyCommand) describe(v *pb.VerifyResponse) []string {
	lines := []string{"valid"}
	if !v.GetValid() {
		lines = []string{"invalid: " + strings.TrimPrefix(v.GetReason().String(), "REASON_"), "  " + v.GetDetail()}
	}
	add := func(label, value string) { lines = append(lines, fmt.Sprintf("  %-10s %s", label, value)) }
	for _, id := range v.GetEventIds() {
		add("event", cmp.Or(id, "(no ID)"))
	}
	if v.GetSignedAt() != nil {
		add("signed at", timeOf(v.GetSignedAt().AsTime()))
	}
	if v.GetKeyId() != "" {
		add("key", v.GetKeyId())
	}
	if v.GetValid() && !v.GetBodySigned() {
		add("beware", "this provider's signature does not cover the whole body")
	}
	if reply := v.GetHandshake(); reply != nil {
		add("handshake", fmt.Sprintf("a test of the endpoint, to be answered with %d %s", reply.GetStatus(), reply.GetBody()))
	}
	for _, hint := range v.GetHints() {
		lines = append(lines, hintKind(hint)+": "+hint.GetCode(), "  "+hint.GetAdvice())
	}
	if v.GetReason() == pb.Reason_REASON_TIMESTAMP_TOO_OLD && c.ReceivedAt.at == nil {
		lines = append(lines, "  To verify a saved request as of its arrival, give --received-at.")
	}
	return lines
}
