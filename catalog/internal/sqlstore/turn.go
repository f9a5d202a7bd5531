package sqlstore

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
)

const (
	// Processes that poll for the lock would never get it from one whose updates follow each other
	// closely. So after a spell of those, it leaves a gap.
	spell = 100 * time.Millisecond
	gap   = 4 * time.Millisecond
	// awaitEvery is how long an update polls before it joins the database's queue for a moment.
	// Writers that use that queue hand the lock to each other, and leave no gap between them.
	awaitEvery = time.Second
)

var errLocked = errors.New("another update has the lock")

// A queue admits the updates of one store in the order in which they came, so that only one
// of them waits for the database's lock.
type queue struct {
	head chan struct{}
	// Updates have followed each other closely from busySince until freed. Only the head uses these.
	busySince, freed time.Time
	rested           bool
}

func newQueue() *queue { return &queue{head: make(chan struct{}, 1)} }

func (q *queue) enter(ctx context.Context) error {
	select {
	case q.head <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if time.Since(q.busySince) > spell {
		time.Sleep(gap - time.Since(q.freed))
	}
	q.rested = time.Since(q.freed) >= gap
	return nil
}

// begun notes that the head has the database's lock.
func (q *queue) begun() {
	if q.rested {
		q.busySince = time.Now()
	}
}

func (q *queue) leave() {
	q.freed = time.Now()
	<-q.head
}

// A locker makes one try at the lock, in a transaction that has begun.
type locker func(context.Context, *sqlx.Conn) error

// locker returns that of one update, or nil if beginning takes the lock.
func (s *Store) locker() locker {
	if s.dialect.TryLock == "" {
		return nil
	}
	pollingSince := time.Now()
	return func(ctx context.Context, conn *sqlx.Conn) error {
		if time.Since(pollingSince) > awaitEvery {
			_, err := conn.ExecContext(ctx, s.dialect.AwaitLock)
			pollingSince = time.Now()
			return err
		}
		var locked bool
		err := conn.QueryRowContext(ctx, s.dialect.TryLock).Scan(&locked)
		if err == nil && !locked {
			return errLocked
		}
		return err
	}
}
