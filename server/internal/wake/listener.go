package wake

import "sync/atomic"

// Listener holds the function that a store's Watch was given. The zero Listener tells nobody.
type Listener struct{ changed atomic.Pointer[func(string)] }

// Set replaces the function.
func (l *Listener) Set(changed func(namespace string)) { l.changed.Store(&changed) }

// Wake reports that a namespace has changed.
func (l *Listener) Wake(namespace string) {
	if changed := l.changed.Load(); changed != nil {
		(*changed)(namespace)
	}
}
