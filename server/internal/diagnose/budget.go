package diagnose

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookseal/hookseal/server/internal/scheme"
)

// Work is counted in bytes hashed, about a nanosecond each, and not by the
// clock, so that a busy machine gives the same hints as an idle one.
const (
	requestWork         = 256 << 20
	serverWorkAtOnce    = 2 * requestWork
	serverWorkPerSecond = 64 << 20
	// No search begins while the server has less than leastUsefulWork to spend. In a
	// flood, some rejections thus get a whole diagnosis, where all would get a useless part of one.
	leastUsefulWork = 1 << 20

	trialWork   = 2 << 10 // for any trial, however small the request
	skipWork    = 256     // to look at a provider or an endpoint and skip it
	rewriteWork = 8       // for each byte of a body that is parsed or built
)

// headerWork is the cost of finding and reading one provider's headers.
func headerWork(r scheme.Request) int {
	work := skipWork
	for _, value := range r.Headers {
		work += 128 + len(value)*rewriteWork
	}
	return work
}

// A budget limits the work of one diagnosis. Each search may spend half of what is
// left, so that trying 10,000 other endpoints still leaves some for the next search.
type budget struct {
	done   <-chan struct{}
	server *rate.Limiter

	left, reserve int  // reserve is the part of left that this search may not touch
	refused       bool // this search is over
	incomplete    bool // some search was cut short
}

func newBudget(ctx context.Context, server *rate.Limiter) budget {
	return budget{done: ctx.Done(), server: server, left: requestWork}
}

// nextSearch starts a search, and reports whether any budget is left for it.
func (b *budget) nextSearch() bool {
	b.reserve, b.refused = b.left/2, b.left == 0
	return !b.refused
}

// spend takes work from the budget, and reports whether there was enough. If the
// server's shared budget is empty or the caller has gone, the diagnosis ends.
func (b *budget) spend(work int) bool {
	switch {
	case b.refused || work > b.left-b.reserve:
	case b.abandoned() || !b.server.AllowN(time.Now(), work):
		b.left = 0
	default:
		b.left -= work
		return true
	}
	b.refused, b.incomplete = true, true
	return false
}

func (b *budget) spendOnRewrite(bytes int) bool { return b.spend(bytes * rewriteWork) }

func (b *budget) abandoned() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}
