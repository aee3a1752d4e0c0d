package console

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/proto"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
	"github.com/hookseal/hookseal/server/internal/savedrequest"
)

// eventView is one event's page. Its Endpoint is empty if the event was read from an inbox.
type eventView struct {
	*pb.HistoryEntry
	OrderKey       string
	Body, Envelope *bodyView
	Curl           string
	// CurlNeedsFile is set if the body is too large for the command to hold.
	CurlNeedsFile bool
}

// IsMoving reports whether the page should keep looking for new attempts. It
// does not for a large event, because each look reads the body again.
func (e *eventView) IsMoving() bool {
	return e.Body != nil && !e.Body.Cut && slices.ContainsFunc(e.GetCopies(), func(c *pb.HistoryCopy) bool {
		return slices.Contains([]string{"queued", "processing", "waiting"}, stateName(c.GetState()))
	})
}

// readEvent gives use the event that the address names: from history by its endpoint, or else from its inbox.
func (r *request) readEvent(use func(*eventView)) error {
	if r.exact("inbox") == "" {
		return r.callAndUse(&pb.GetHistoryEntryRequest{Endpoint: r.exact("endpoint"), EventId: r.exact("id")}, func(reply proto.Message) {
			use(&eventView{HistoryEntry: reply.(*pb.GetHistoryEntryResponse).GetEntry()})
		})
	}
	replay, err := r.replay()
	if err != nil {
		return err
	}
	return r.callAndUse(&pb.GetEventRequest{Namespace: r.exact("inbox"), EventId: r.exact("id"), Replay: replay}, func(reply proto.Message) {
		e := reply.(*pb.GetEventResponse).GetEvent()
		entry := &pb.HistoryEntry{EventId: e.GetEventId(), Type: e.GetType(), ArrivedAt: e.GetFirstSeenAt(), Copies: []*pb.HistoryCopy{{
			Namespace: e.GetNamespace(), Replay: e.GetReplay(), State: pb.HistoryState(e.GetState()), Attempt: e.GetAttempt(),
			CreatedAt: e.GetFirstSeenAt(), DueAt: e.GetDueAt(), Errors: e.GetErrors(),
		}}}
		if e.GetMethod() != "" || len(e.GetBody()) > 0 {
			entry.Request = &pb.StoredRequest{Body: e.GetBody(), Headers: e.GetHeaders(), Url: e.GetUrl(), Method: e.GetMethod(), Envelope: e.GetEnvelope()}
		}
		use(&eventView{HistoryEntry: entry, OrderKey: e.GetOrderKey()})
	})
}

func showEvent(r *request) (*page, error) {
	p := &page{template: "event", Section: "events"}
	return p, r.readEvent(func(e *eventView) {
		p.Title, p.Data = "Event "+brief(e.GetEventId()), e
		if stored := e.GetRequest(); stored != nil {
			e.Body = newBodyView(stored.GetBody(), contentTypeOf(stored))
			if len(stored.GetEnvelope()) > 0 {
				e.Envelope = newBodyView(stored.GetEnvelope(), "")
			}
			e.Curl, e.CurlNeedsFile = curlCommand(stored)
			stored.Body, stored.Envelope = nil, nil // The memory budget stops counting them now.
		}
	})
}

// contentTypeOf looks for the header in any case, since names are stored as they came.
func contentTypeOf(stored *pb.StoredRequest) string {
	for name, value := range stored.GetHeaders() {
		if strings.EqualFold(name, "Content-Type") {
			return value
		}
	}
	return ""
}

const bodyFile = "body.bin"

// downloadBody sends the exact bytes, in a way that no browser displays.
func downloadBody(r *request) (*page, error) {
	return nil, r.readEvent(func(e *eventView) {
		body := e.GetRequest().GetBody()
		r.w.Header().Set("Content-Type", "application/octet-stream")
		r.w.Header().Set("Content-Disposition", "attachment; filename="+bodyFile)
		r.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = r.w.Write(body) // It fails only if the client has gone.
	})
}

// curlCommand sends a stored request to a handler on the user's own machine. It
// does not use the stored URL, which the sender chose.
func curlCommand(stored *pb.StoredRequest) (command string, needsFile bool) {
	const largestInline = 16 << 10
	ofConnection := []string{"host", "content-length", "connection", "transfer-encoding", "accept-encoding", "expect"}
	var headers []string
	for _, name := range slices.Sorted(maps.Keys(stored.GetHeaders())) {
		value := stored.GetHeaders()[name]
		if httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value) && !slices.Contains(ofConnection, strings.ToLower(name)) {
			headers = append(headers, name+": "+value)
		}
	}
	method, path := stored.GetMethod(), "-"
	if !httpguts.ValidHeaderFieldName(method) { // A method is a token too.
		method = http.MethodPost
	}
	if needsFile = len(stored.GetBody()) > largestInline; needsFile {
		path = bodyFile
	}
	return visible(strings.Join(savedrequest.Curl(method, "http://localhost:3000/webhooks", headers, stored.GetBody(), path), "\n")), needsFile
}
