// Package diagnose explains why a delivery was rejected. It undoes one likely
// fault at a time and asks whether the signature then holds. It never sees a
// key or an expected signature, and never changes the verdict.
package diagnose

import (
	"context"
	"iter"

	"golang.org/x/time/rate"

	"github.com/hookseal/hookseal/server/internal/scheme"
)

// Hint is one explanation. docs/troubleshooting.md lists the codes.
type Hint struct {
	Code, Advice string
	// Proved says that undoing this one fault made the signature match.
	Proved bool
}

// Case is a delivery and the verdict that it got.
type Case struct {
	Scheme  *scheme.Scheme
	Request scheme.Request
	Clock   scheme.Clock
	Result  scheme.Result
	// Others are the other endpoints that the caller may use, by name. It may be nil.
	Others iter.Seq2[string, *scheme.Scheme]
}

// Doctor holds the budget that all diagnoses share. It is safe for concurrent use.
type Doctor struct {
	providers []*scheme.Provider
	work      *rate.Limiter
}

// New returns a Doctor that recognises the catalogue's providers.
func New(catalog *scheme.Catalog) *Doctor {
	return &Doctor{providers: catalog.All(), work: rate.NewLimiter(serverWorkPerSecond, serverWorkAtOnce)}
}

// Explain returns hints for a rejection, likeliest first. It never waits for budget.
func (d *Doctor) Explain(ctx context.Context, c Case) []Hint {
	if hints, done := d.ExplainQuickly(c); done {
		return hints
	}
	q := &diagnosis{Case: c, budget: newBudget(ctx, d.work), providers: d.providers, headerWork: headerWork(c.Request)}
	return q.explain(ctx)
}

// ExplainQuickly is Explain for a caller that must not block. It returns false if there are causes to search for.
func (d *Doctor) ExplainQuickly(c Case) (hints []Hint, done bool) {
	switch c.Result.Reason {
	case scheme.TimestampTooOld, scheme.TimestampInFuture:
		return timestampUnit(&c), true
	case scheme.SignatureMismatch, scheme.MissingHeader, scheme.MalformedHeader:
		if c.Result.Handshake != nil {
			return nil, true // an unsigned test of the endpoint is no fault
		}
		if d.work.Tokens() < leastUsefulWork {
			return append(c.guesses(), incomplete), true
		}
		return nil, false
	default:
		return nil, true // the verdict's detail already names the cause
	}
}

var incomplete = Hint{Code: "diagnosis_incomplete", Advice: "Not every cause was tried, because the request is large or " +
	"the server is rejecting many others. Send a smaller test delivery, or save this one and run `hookseal verify` on it."}

// A diagnosis is the search for one case's cause.
type diagnosis struct {
	Case
	budget     budget
	providers  []*scheme.Provider
	headerWork int
}

// A trial undoes one fault. Its zero fields leave the case as it is.
type trial struct {
	code, advice string
	scheme       *scheme.Scheme
	body         []byte
	change       scheme.Change
}

// searches yield trials, and spend budget on whatever they build. The cheap ones come first.
var searches = []func(q *diagnosis, yield func(trial) bool){
	(*diagnosis).signatureEncodings,
	(*diagnosis).bodiesWithoutByteOrderMark,
	(*diagnosis).transportedBodies,
	(*diagnosis).secrets,
	(*diagnosis).urls,
	(*diagnosis).queryOrders,
	(*diagnosis).otherEndpoints,
	(*diagnosis).reserializedBodies,
}

func (q *diagnosis) explain(ctx context.Context) []Hint {
	// A field can be found missing or malformed after the signature has held,
	// and then any trial would seem to prove its fault.
	if q.Result.Reason != scheme.SignatureMismatch && q.matches(ctx, trial{}) {
		return nil
	}
	hints := q.otherProvider()
	for _, search := range searches {
		if !q.budget.nextSearch() {
			break
		}
		for t := range func(yield func(trial) bool) { search(q, yield) } {
			if q.matches(ctx, t) {
				proof := Hint{t.code, t.advice, true}
				if t.scheme != nil {
					return append([]Hint{proof}, hints...)
				}
				return []Hint{proof}
			}
			if q.budget.refused {
				break
			}
		}
	}
	hints = append(hints, q.guesses()...)
	if q.budget.incomplete {
		hints = append(hints, incomplete)
	}
	return hints
}

func (q *diagnosis) matches(ctx context.Context, t trial) bool {
	s, r := q.Scheme, q.Request
	if t.scheme != nil {
		s = t.scheme
	}
	if t.body != nil {
		r.Body = t.body
	}
	return q.budget.spend(trialWork+q.headerWork+s.Cost(r)) && s.Matches(ctx, r, t.change, q.Clock.Now)
}
