package console

import (
	"bytes"
	"cmp"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/savedrequest"
)

type debugger struct {
	Endpoints []string
	Providers []*pb.Provider
	// Verdict is nil until a request has been verified.
	Verdict   *pb.VerifyResponse
	Diagnosis diagnosis
	// Notes warn of ways in which the pasted body may differ from the one that was signed.
	Notes []string
}

func (r *request) debuggerPage() (*page, *debugger, error) {
	resp, err := call[*pb.ListProvidersResponse](r, &pb.ListProvidersRequest{})
	d := &debugger{Endpoints: r.endpointNames(), Providers: resp.GetProviders()}
	return &page{template: "debugger", Title: "Signature debugger", Section: "debugger", Data: d}, d, err
}

func showDebugger(r *request) (*page, error) {
	p, _, err := r.debuggerPage()
	return p, err
}

func debugRequest(r *request) (*page, error) {
	p, d, err := r.debuggerPage()
	if err != nil {
		return nil, err
	}
	req, err := r.pastedRequest(d)
	if err == nil {
		d.Verdict, err = call[*pb.VerifyResponse](r, req)
	}
	if err != nil {
		return r.withProblem(p, err), nil
	}
	d.Diagnosis = diagnosis{explanations[d.Verdict.GetReason()], d.Verdict.GetDetail(), d.Verdict.GetHints()}
	if d.Verdict.GetReason() == pb.Reason_REASON_TIMESTAMP_TOO_OLD && r.field("at") == "" {
		d.Notes = append(d.Notes, "To verify a saved request as of its arrival, fill in “Arrived at”.")
	}
	return p, nil
}

// inConsoleTerms rewords the messages of package savedrequest, which name the command's flags.
var inConsoleTerms = strings.NewReplacer(
	"give it with --body, and its headers with --header", "paste the headers, an empty line and then the body",
	"with --body", "as the body file",
	"pick one with --entry NUMBER", "export only the one to check",
)

func (r *request) pastedRequest(d *debugger) (*pb.VerifyRequest, error) {
	body, hasBodyFile, err := r.uploaded("body")
	if err != nil {
		return nil, err
	}
	saved, err := savedrequest.Parse([]byte(r.textarea("request")), 0, hasBodyFile)
	if err != nil {
		return nil, invalid("%s", inConsoleTerms.Replace(err.Error()))
	}
	if !hasBodyFile {
		body = saved.Body
		for _, note := range saved.Notes {
			d.Notes = append(d.Notes, inConsoleTerms.Replace(note))
		}
	} else if !saved.BodyParsed && len(bytes.TrimSpace(saved.Body)) > 0 {
		d.Notes = append(d.Notes, "The body file was used in place of the pasted body.")
	}
	at, err := r.timeField("at")
	if err != nil {
		return nil, err
	}
	req := &pb.VerifyRequest{
		Method: saved.Method, Url: cmp.Or(r.field("url"), saved.URL), Headers: map[string]string{}, Body: body,
		// With a time of arrival, the server does not count or keep the request as a new delivery.
		ReceivedAt: cmp.Or(at, timestamppb.New(r.Now())),
	}
	for name, values := range saved.Header {
		req.Headers[name] = strings.Join(values, ", ")
	}
	return req, r.addKeys(req)
}

// addKeys says what to check the request with: an endpoint, or a provider with a secret and options.
func (r *request) addKeys(req *pb.VerifyRequest) error {
	if r.field("with") != "provider" {
		if req.Endpoint = r.field("endpoint"); req.Endpoint == "" {
			return invalid("name an endpoint, or choose a provider and give its secret")
		}
		return nil
	}
	req.Provider, req.Options = r.field("provider"), map[string]string{}
	if secret := r.field("secret"); secret != "" {
		req.Secrets = []string{secret}
	}
	for line := range strings.Lines(r.field("options")) {
		if name, value, found := strings.Cut(line, "="); found {
			req.Options[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if strings.TrimSpace(line) != "" {
			return invalid("write each option on a line of its own, as name=value")
		}
	}
	return nil
}
