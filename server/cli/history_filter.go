package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

const historyStatePrefix = "HISTORY_STATE_"

// period holds the flags that choose by time.
type period struct {
	Since string `placeholder:"TIME" help:"From this time on, such as 2027-01-04T10:42Z or 2027-01-04, or this long ago, such as 2h or 3d."`
	Until string `placeholder:"TIME" help:"Before this time, given in the same way."`
}

func (p period) bounds() (since, until *timestamppb.Timestamp, err error) {
	now := time.Now()
	since, sinceErr := parseTime("--since", p.Since, now)
	until, untilErr := parseTime("--until", p.Until, now)
	return since, until, errors.Join(sinceErr, untilErr)
}

// parseTime reads a time, or how long ago it was. A time without a zone is in UTC, as the commands print it.
func parseTime(flag, text string, now time.Time) (*timestamppb.Timestamp, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	if text == "now" {
		return timestamppb.New(now), nil
	}
	if ago, err := str2duration.ParseDuration(strings.ReplaceAll(strings.TrimSuffix(text, "ago"), " ", "")); err == nil {
		return timestamppb.New(now.Add(-ago.Abs())), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return timestamppb.New(t), nil
		}
	}
	return nil, fmt.Errorf("%s needs a time, such as 2027-01-04T10:42Z or 2027-01-04, or how long ago, such as 90m, 2h or 3d", flag)
}

// historyFilter holds the flags that choose events from history.
type historyFilter struct {
	Period   period   `embed:""`
	Type     []string `placeholder:"TYPE" help:"Of this type, or of these. A * stands for any text."`
	State    string   `enum:"any,queued,waiting,processing,completed,released,dead,missed,discarded,unmatched" default:"any" placeholder:"STATE" help:"With a copy that is queued, waiting, processing, completed, released, dead, missed or discarded. Or unmatched, for those that no subscription wanted."`
	ID       []string `sep:"none" placeholder:"ID" help:"With this ID. Repeat the flag for several."`
	Contains *string  `placeholder:"TEXT" help:"With exactly this text in the body."`
}

func (f historyFilter) filter() (_ *pb.HistoryFilter, err error) {
	filter := &pb.HistoryFilter{
		Types: trimAll(f.Type), EventIds: f.ID, State: pb.HistoryState(pb.HistoryState_value[historyStatePrefix+strings.ToUpper(f.State)]),
	}
	if f.Contains != nil {
		// An unset shell variable must not choose every event.
		if filter.Contains = *f.Contains; filter.GetContains() == "" {
			return nil, errors.New("--contains is empty, which every event would match; give the text, or leave the flag out")
		}
	}
	filter.Since, filter.Until, err = f.Period.bounds()
	return filter, err
}

func trimAll(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = strings.TrimSpace(text)
	}
	return texts
}
