package observe

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// Each kind of line is written this many times in a window.
const (
	linesPerWindow = 10
	window         = time.Minute
)

// lineKind identifies the log lines that share one rate limit, so that a flood of one kind
// hides no other. Like a metric's labels, its fields take only a bounded set of values.
type lineKind struct {
	level           slog.Level
	message         string
	subject, reason string
}

// throttle limits the rate of log lines, so that a sender or a caller cannot fill the log.
type throttle struct {
	log *slog.Logger

	mu   sync.Mutex
	seen map[lineKind]int
	end  *time.Timer // ends the current window, which began with its first line
}

func newThrottle(log *slog.Logger) *throttle { return &throttle{log: log, seen: map[lineKind]int{}} }

// allow counts a line, and says whether to write it.
func (t *throttle) allow(k lineKind) bool {
	if !t.log.Enabled(context.Background(), k.level) {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.end == nil {
		t.end = time.AfterFunc(window, t.flush)
	}
	t.seen[k]++
	return t.seen[k] <= linesPerWindow
}

// write leaves out the fields that are empty.
func (t *throttle) write(k lineKind, fields ...any) {
	attrs := slog.Group("", append([]any{"reason", k.reason}, fields...)...).Value.Group()
	t.log.LogAttrs(context.Background(), k.level, k.message, slices.DeleteFunc(attrs, func(a slog.Attr) bool {
		text := a.Value.String()
		return text == "" || text == "[]"
	})...)
}

// flush ends the window, and logs how many lines of each kind were dropped in it.
func (t *throttle) flush() {
	t.mu.Lock()
	seen := t.seen
	if t.end != nil {
		t.end.Stop()
	}
	t.seen, t.end = map[lineKind]int{}, nil
	t.mu.Unlock()

	for k, n := range seen {
		if n > linesPerWindow {
			t.write(lineKind{level: k.level, message: "lines were dropped", reason: k.reason},
				"like", k.message, "about", k.subject, "dropped", n-linesPerWindow)
		}
	}
}
