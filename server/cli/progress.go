package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
)

// progress tells standard error how far a long job has got: in place on a
// terminal, and otherwise in a line now and then.
type progress struct {
	doing    string
	total    uint64 // 0 if unknown
	terminal bool
	last     time.Time
}

func newProgress(doing string, total uint64) *progress {
	return &progress{doing: doing, total: total, terminal: isTerminal(os.Stderr), last: time.Now()}
}

func (p *progress) report(events uint64) {
	every, format := 5*time.Second, "%s: %s\n"
	if p.terminal {
		every, format = 100*time.Millisecond, "\r%s: %s"
	}
	if time.Since(p.last) < every {
		return
	}
	p.last = time.Now()
	done := countOf(events)
	if p.total > 0 {
		done = humanize.Comma(int64(events)) + " of " + countOf(p.total)
	}
	fmt.Fprintf(os.Stderr, format, p.doing, done)
}

// clear erases the progress line from a terminal.
func (p *progress) clear() {
	if p.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
