package rpc

import "sync"

const idleWorkers = 256

// workers starts each run at once, on an idle goroutine if there is one: growing
// a new goroutine's stack would cost more than a short run does.
type workers struct {
	mu      sync.Mutex
	idle    []chan *run
	stopped bool
}

func newWorkers(stopping <-chan struct{}) *workers {
	w := &workers{}
	go func() {
		<-stopping
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, worker := range w.idle {
			close(worker)
		}
		w.idle, w.stopped = nil, true
	}()
	return w
}

func (w *workers) start(r *run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := len(w.idle) - 1
	if last < 0 {
		go w.work(r)
		return
	}
	w.idle[last] <- r
	w.idle = w.idle[:last]
}

func (w *workers) work(r *run) {
	runs := make(chan *run, 1)
	for more := true; more; r, more = <-runs {
		r.run()
		if !w.rest(runs) {
			return
		}
	}
}

// rest lists a worker as idle, unless it is not needed.
func (w *workers) rest(worker chan *run) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped || len(w.idle) >= idleWorkers {
		return false
	}
	w.idle = append(w.idle, worker)
	return true
}
