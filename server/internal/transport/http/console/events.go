package console

import (
	"strings"
	"time"
	"unicode"

	"github.com/xhit/go-str2duration/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

const (
	listPage = 50
	// searchCalls is how many times one page of results may call SearchHistory, which can return fewer entries than were asked for.
	searchCalls = 5
	// suggestedEndpoints is how many names a form suggests.
	suggestedEndpoints = 200
)

type eventList struct {
	*pb.SearchHistoryResponse
	Endpoints []string
	// Filtered is set if any filter is in use.
	Filtered bool
	// NotSearched is set if the page waits to be asked, because there are many endpoints.
	NotSearched bool
}

func showEvents(r *request) (*page, error) {
	list := &eventList{SearchHistoryResponse: &pb.SearchHistoryResponse{NextPageToken: r.exact("page")}, Endpoints: r.endpointNames()}
	p := &page{template: "events", Title: "Events", Section: "events", Data: list}
	for _, name := range []string{"endpoint", "subscription", "type", "state", "id", "text", "within", "since", "until"} {
		list.Filtered = list.Filtered || r.field(name) != ""
	}
	// A search of all endpoints reads the index of each, so merely opening the page must not start a long one.
	if list.NotSearched = len(list.Endpoints) == suggestedEndpoints && r.URL.RawQuery == ""; list.NotSearched {
		return p, nil
	}
	filter, err := r.historyFilter(r.Now())
	if err != nil {
		return r.withProblem(p, err), nil
	}
	for range searchCalls {
		found, err := call[*pb.SearchHistoryResponse](r, &pb.SearchHistoryRequest{
			Endpoint: r.field("endpoint"), Subscription: r.field("subscription"), Filter: filter,
			PageSize: uint32(listPage - len(list.Entries)), PageToken: list.NextPageToken,
		})
		if err != nil {
			return r.withProblem(p, err), nil
		}
		list.Entries, list.NextPageToken, list.Reached = append(list.Entries, found.GetEntries()...), found.GetNextPageToken(), found.GetReached()
		if list.NextPageToken == "" || len(list.Entries) >= listPage {
			break
		}
	}
	return p, nil
}

// endpointNames returns names for a form to suggest. The form works without them.
func (r *request) endpointNames() (names []string) {
	if !r.may("ListEndpoints", "") {
		return nil
	}
	resp, _ := call[*pb.ListEndpointsResponse](r, &pb.ListEndpointsRequest{PageSize: suggestedEndpoints})
	for _, endpoint := range resp.GetEndpoints() {
		names = append(names, endpoint.GetName())
	}
	return names
}

// historyFilter reads the filters in the address.
func (r *request) historyFilter(now time.Time) (filter *pb.HistoryFilter, err error) {
	filter = &pb.HistoryFilter{Types: wordsOrWhole(r.field("type")), EventIds: wordsOrWhole(r.field("id")), Contains: r.exact("text")}
	if name := r.field("state"); name != "" {
		if filter.State = pb.HistoryState(pb.HistoryState_value["HISTORY_STATE_"+strings.ToUpper(name)]); filter.State == 0 {
			return nil, invalid("there is no state %.40q; choose one from the list", name)
		}
	}
	filter.Since, filter.Until, err = r.timeRange(now)
	return filter, err
}

// words splits a list that was typed with commas or spaces.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// wordsOrWhole is for a search, where the text may also be one name that holds a comma or a space.
func wordsOrWhole(text string) []string {
	list := words(text)
	const longestName = 256
	if len(list) > 1 && len(text) <= longestName {
		list = append(list, text)
	}
	return list
}

// timeRange reads since and until, and within, which counts back from now unless since is given.
func (r *request) timeRange(now time.Time) (since, until *timestamppb.Timestamp, err error) {
	if since, err = r.timeField("since"); err != nil {
		return nil, nil, err
	}
	if within := r.field("within"); since == nil && within != "" {
		d, err := str2duration.ParseDuration(within)
		if err != nil {
			return nil, nil, invalid("within must be a duration such as 15m, 24h or 7d")
		}
		since = timestamppb.New(now.Add(-d))
	}
	until, err = r.timeField("until")
	return since, until, err
}

// timeField reads a time, or nil if there is none. The script adds the viewer's zone; a time without one is UTC.
func (r *request) timeField(name string) (*timestamppb.Timestamp, error) {
	if r.field(name) == "" {
		return nil, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, r.field(name)); err == nil {
			return timestamppb.New(t), nil
		}
	}
	return nil, invalid("%s must be a time such as 2027-01-31T09:00:00Z", name)
}
