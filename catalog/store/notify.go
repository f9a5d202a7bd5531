package store

import (
	"context"
	"time"
)

// A Notifier is a [Store] that can wake the workers of other processes. It is optional: a worker
// asks any other store for work at every interval.
type Notifier interface {
	// Notify tells the listeners of every process to look at the store. It is called after a commit.
	Notify(ctx context.Context) error
	// Listener returns what hears of it, and the store's name there. Stores whose listeners
	// are equal share one call of Listen.
	Listener() (listener Listener, name string)
}

// A Listener hears the notifications of one or more stores. It must be comparable.
type Listener interface {
	// Listen calls ready once it can miss nothing, and then heard within an interval of each
	// notification; calling it more often does no harm. It returns when ctx ends or it may have
	// missed one, and with [errors.ErrUnsupported] if it can never listen.
	Listen(ctx context.Context, interval time.Duration, ready func(), heard func(name string)) error
}
