package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/stocktake/stocktake/catalog"
)

// A Store is a [catalog.Store] in a SQL database.
type Store struct {
	db      *sqlx.DB
	dialect Dialect
	queue   *queue
}

var _ catalog.Store = (*Store)(nil)

// New returns a store on db, without touching it.
func New(db *sql.DB, dialect Dialect) *Store {
	return &Store{db: sqlx.NewDb(db, dialect.Driver), dialect: dialect, queue: newQueue()}
}

// View implements [catalog.Store].
func (s *Store) View(ctx context.Context, fn func(catalog.Reader) error) error {
	return s.view(ctx, func(r reader) error { return fn(r) })
}

func (s *Store) view(ctx context.Context, fn func(reader) error) error {
	t, err := s.begin(ctx, s.dialect.BeginView, nil)
	if err != nil {
		return err
	}
	defer t.end(ctx)
	return fn(reader{t})
}

// Update implements [catalog.Store].
func (s *Store) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	return s.update(ctx, func(w *writer) error { return fn(w) })
}

func (s *Store) update(ctx context.Context, fn func(*writer) error) error {
	if err := s.queue.enter(ctx); err != nil {
		return err
	}
	defer s.queue.leave()
	t, err := s.begin(ctx, s.dialect.BeginUpdate, s.locker())
	if err != nil {
		return err
	}
	s.queue.begun()
	defer t.end(ctx)
	w := &writer{reader: reader{t}}
	if err := fn(w); err != nil {
		return err
	}
	if err := w.flushPostings(ctx); err != nil {
		return err
	}
	return t.commit(ctx)
}

// Patiently calls try until the database is not busy, or ctx ends. It polls briskly,
// so as to find the short gaps between the updates of another process.
func (s *Store) Patiently(ctx context.Context, try func() error) error {
	for started := time.Now(); ; {
		pause := time.Millisecond
		err := try()
		if errors.Is(err, errLocked) {
			pause += min(time.Since(started)/200, 50*time.Millisecond) // each try is work for a server
		} else if err == nil || s.dialect.Busy == nil || !s.dialect.Busy(err) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// expand puts the table prefix in place of each @.
func (s *Store) expand(query string) string { return strings.ReplaceAll(query, "@", s.dialect.Prefix) }

// A tx is a transaction. It is begun by hand, on a connection of its own, because
// database/sql has no way to ask for a lock or settings along with BEGIN.
type tx struct {
	store     *Store
	conn      *sqlx.Conn
	committed bool
	backlog   backlog
	// indexVersion is that of the stored index, once it has been read.
	indexVersion int64
	// failed is the first error. Nothing runs after it: the database may have
	// rolled back already, and half a batch must never be committed.
	failed error
}

func (s *Store) begin(ctx context.Context, statements string, lock locker) (*tx, error) {
	t := &tx{store: s}
	start := func() (err error) {
		if t.conn, err = s.db.Connx(ctx); err != nil {
			return err
		}
		if _, err = t.conn.ExecContext(ctx, statements); err == nil && lock != nil {
			err = lock(ctx, t.conn)
		}
		if err != nil {
			err = &beginError{err, !t.end(ctx)}
		}
		return err
	}
	// Idle connections may all have died with a restart of the server. Nothing has
	// been done yet, so it is safe to move on to the next.
	err := s.Patiently(ctx, start)
	for stale := s.db.Stats().Idle; stale >= 0 && lostConnection(err) && ctx.Err() == nil; stale-- {
		err = s.Patiently(ctx, start)
	}
	return t, t.check(ctx, err)
}

type beginError struct {
	error
	lost bool
}

func (e *beginError) Unwrap() error { return e.error }

func lostConnection(err error) bool {
	e, ok := errors.AsType[*beginError](err)
	return ok && e.lost
}

func (t *tx) commit(ctx context.Context) error {
	if err := t.releaseAll(ctx); err != nil {
		return err
	}
	// A commit that has begun is not cancelled, or its outcome would be unknown.
	err := t.store.Patiently(ctx, func() error {
		_, err := t.conn.ExecContext(context.WithoutCancel(ctx), string(t.backlog.script)+"COMMIT")
		return err
	})
	t.committed = err == nil
	return t.check(ctx, err)
}

// end rolls back what is not committed, and gives up the connection. It reports
// whether that is still good; if not, it is kept out of the pool.
func (t *tx) end(ctx context.Context) (good bool) {
	defer t.conn.Close()
	if t.committed {
		return true
	}
	ctx = context.WithoutCancel(ctx)
	_, err := t.conn.ExecContext(ctx, "ROLLBACK")
	if err != nil {
		// SQLite refuses when there is nothing to roll back, which this tells apart.
		_, err = t.conn.ExecContext(ctx, "BEGIN; ROLLBACK")
	}
	if err != nil {
		_ = t.conn.Raw(func(any) error { return driver.ErrBadConn }) // returns that same error
	}
	return err == nil
}

// check records err, and returns the transaction's first error.
func (t *tx) check(ctx context.Context, err error) error {
	switch {
	case err == nil || t.failed != nil:
	case ctx.Err() != nil: // each driver has its own words for this
		t.failed = ctx.Err()
	default:
		t.failed = fmt.Errorf("store: %w", err)
	}
	return t.failed
}

// ready is asked before each statement, since a driver may run one whose context has ended.
func (t *tx) ready(ctx context.Context) error { return t.check(ctx, ctx.Err()) }

func (t *tx) sql(query string) string { return t.store.expand(t.store.db.Rebind(query)) }

// each scans every row of a query into dest, and calls row after each.
func (t *tx) each(ctx context.Context, query string, args, dest []any, row func() error) error {
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	rows, err := t.conn.QueryContext(ctx, t.sql(query), args...)
	if err != nil {
		return t.check(ctx, err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		if err = rows.Scan(dest...); err == nil {
			err = row()
		}
	}
	if err == nil {
		err = rows.Err()
	}
	return t.check(ctx, err)
}
