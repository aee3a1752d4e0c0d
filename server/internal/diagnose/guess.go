package diagnose

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hookseal/hookseal/server/internal/scheme"
)

// guesses returns the unproved hints, for when no trial has matched.
func (c *Case) guesses() []Hint {
	size, mismatch := len(c.Request.Body), c.Result.Reason == scheme.SignatureMismatch
	declared, _ := strconv.Atoi(c.Request.Header("Content-Length"))
	var hints []Hint
	switch {
	case hasByteOrderMark(c.Request.Body) && c.Result.Reason != scheme.MissingHeader:
		return []Hint{{Code: "body_byte_order_mark", Advice: byteOrderMarkAdvice}}
	case size == 0 && (declared > 0 || mismatch):
		hints = append(hints, Hint{Code: "body_empty", Advice: "The body is empty. " +
			"Most likely something, such as a JSON middleware, read it before your code did." + passRawBody})
		if declared > 0 {
			return hints
		}
	case mismatch && declared > 0 && declared != size:
		hints = append(hints, Hint{Code: "body_length", Advice: fmt.Sprintf(
			"The body has %d bytes but Content-Length says %d, so something has changed it.%s", size, declared, passRawBody)})
	}
	if !mismatch {
		return hints
	}
	facts := c.Scheme.Provider().Facts()
	if facts.Secret == "" {
		return hints
	}
	others := "the request was forged or changed"
	if facts.URLSigned {
		others = "the sender called another URL, or " + others
	}
	hints = append(hints, Hint{Code: "wrong_secret", Advice: fmt.Sprintf("Most likely the secret is not the one that signed: "+
		"test and live modes, and each of a sender's endpoints, often have their own. This provider needs %s. Otherwise %s.", facts.Secret, others)})
	return append(hints, c.guessQueryOrder()...)
}

// otherProvider names the providers whose headers fit the request better than its own.
func (q *diagnosis) otherProvider() []Hint {
	if q.Result.Reason == scheme.SignatureMismatch || !q.budget.spend(len(q.providers)*q.headerWork) {
		return nil
	}
	own := q.Scheme.Provider()
	best := own.Recognizes(q.Request) + 1
	var ids []string
	for _, p := range q.providers {
		switch fit := p.Recognizes(q.Request); {
		case fit > best:
			best, ids = fit, []string{p.ID}
		case fit == best:
			ids = append(ids, p.ID)
		}
	}
	if ids == nil {
		return nil
	}
	return []Hint{{Code: "other_provider", Advice: fmt.Sprintf("The headers look like those of %s, not %s. "+
		"Check the endpoint's provider, and the URL at the sender.", strings.Join(ids, " or "), own.ID)}}
}

// timestampUnit notices a genuine timestamp that is near the present in another unit.
func timestampUnit(c *Case) []Hint {
	signed, now := c.Result.SignedAt, c.Clock.Received
	if now.IsZero() {
		now = c.Clock.Now
	}
	near := func(t time.Time) bool { return t.Sub(now).Abs() < 365*24*time.Hour }
	var problem string
	switch count := signed.Unix(); {
	case near(signed):
		return nil
	case near(time.UnixMilli(count)):
		problem = "1,000 times too large, as when milliseconds are sent for seconds"
	case near(time.UnixMicro(count)), near(time.Unix(0, count)):
		problem = "far too large, as when microseconds or nanoseconds are sent"
	case near(time.Unix(signed.UnixMilli(), 0)):
		problem = "1,000 times too small, as when seconds are sent for milliseconds"
	default:
		return nil
	}
	return []Hint{{Code: "timestamp_unit", Advice: "The timestamp is " + problem +
		". Fix the sender, or set `timestamp.format` in a provider of your own."}}
}
