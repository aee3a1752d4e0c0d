package client

import (
	"errors"
	"time"
)

// A stream that owes outcomes and is silent for this long is probed, and after
// as long again it is given up: soon enough to try another within the default deadline.
const silence = time.Second

// watch ends the stream if the server stops answering. The probe tells a slow call from a lost server.
func (s *stream) watch() {
	for sleep(s.ctx, silence) {
		s.mu.Lock()
		if s.owed > 0 {
			s.quiet++
		}
		quiet := s.quiet // the first tick may have come after no time at all
		s.probe = quiet == 2
		s.mu.Unlock()
		switch quiet {
		case 2:
			nudge(s.wake)
		case 3:
			s.end(errors.New("it stopped answering"))
		}
	}
}

// wakeBy sees to it that expire runs by the deadline.
func (s *stream) wakeBy(deadline time.Time) {
	if s.alarmAt.IsZero() || deadline.Before(s.alarmAt) {
		s.alarmAt = deadline
		s.alarm.Reset(max(time.Until(deadline), time.Millisecond)) // each ring looks at every call
	}
}

// expire fails the calls whose time is up.
func (s *stream) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.alarmAt = time.Time{}
	for id, w := range s.waiting {
		if time.Until(w.deadline) > 0 {
			s.wakeBy(w.deadline)
			continue
		}
		delete(s.waiting, id)
		w.done <- overdue
	}
}
