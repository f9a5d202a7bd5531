package engine

import "sync"

// A signal wakes all who wait for it. The zero value is ready.
type signal struct {
	mu   sync.Mutex
	next chan struct{}
}

func (s *signal) wait() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// NextChange returns a channel that is closed when a change is next committed through c. Take it
// before reading the feed, so that no change falls between the two.
func (c *Core) NextChange() <-chan struct{} { return c.changed.wait() }
