package pgstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/lib/pq"

	"github.com/stocktake/stocktake/catalog/store"
)

const (
	// channel carries the names of schemas.
	channel = "stocktake_wake"
	// patience is how long the server has to answer a listener, and how often a quiet one asks.
	patience = 10 * time.Second
)

var _ store.Notifier = (*Store)(nil)

// Notify implements [store.Notifier].
func (s *Store) Notify(ctx context.Context) error { return notify(ctx, s.db, s.schema) }

func notify(ctx context.Context, db *sql.DB, payload string) error {
	_, err := db.ExecContext(ctx, "SELECT pg_notify('"+channel+"', $1)", payload)
	return err
}

// Listener implements [store.Notifier]. The stores on one *sql.DB share one of its connections.
func (s *Store) Listener() (store.Listener, string) { return listener{s.db}, s.schema }

type listener struct{ db *sql.DB }

// A receiver waits a while on a connection that listens, and returns the payloads that came.
type receiver func(ctx context.Context) ([]string, error)

func (l listener) Listen(ctx context.Context, interval time.Duration, ready func(), heard func(string)) error {
	if most := l.db.Stats().MaxOpenConnections; most == 1 || most == 2 {
		return fmt.Errorf("%w: a pool of %d has no connection to spare", errors.ErrUnsupported, most)
	}
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var failure error
	err = conn.Raw(func(raw any) error {
		if failure = l.listen(ctx, raw, interval, ready, heard); errors.Is(failure, errors.ErrUnsupported) {
			return nil
		}
		// Beneath database/sql there may be another pool, which must not get a listening connection.
		_ = exec(context.WithoutCancel(ctx), raw, "UNLISTEN "+channel) // if that fails, it is broken
		return driver.ErrBadConn
	})
	if failure == nil {
		return err
	}
	return failure
}

func (l listener) listen(ctx context.Context, raw any, interval time.Duration, ready func(), heard func(string)) error {
	receive := pgxReceiver(raw)
	if conn, ok := raw.(driver.Conn); ok && isPQ(l.db) {
		receive = pqReceiver(conn, interval)
	}
	if receive == nil {
		return fmt.Errorf("%w: only lib/pq and pgx can listen", errors.ErrUnsupported)
	}
	if err := exec(ctx, raw, "LISTEN "+channel); err != nil {
		return err
	}
	// A pooler that lends a connection for one transaction takes LISTEN and delivers nothing, so
	// a trial has to come through first. No schema's name has a space.
	trial := "trial " + rand.Text()
	if err := l.sendTrial(ctx, trial); err != nil {
		return err
	}
	trying, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for within := trying; ; {
		payloads, err := receive(within)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return ctx.Err()
		case within.Err() != nil:
			return errors.New("a trial notification did not arrive: listening needs a pooler's session mode")
		default:
			return fmt.Errorf("waiting for a notification: %w", err)
		}
		for _, payload := range payloads {
			if payload != trial {
				heard(payload)
				continue
			}
			within = ctx
			ready()
		}
	}
}

// sendTrial gives up soon, since the connection that listens may be the only one. The size of a
// pool beneath database/sql cannot be asked.
func (l listener) sendTrial(ctx context.Context, trial string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	err := notify(ctx, l.db, trial)
	if err != nil && ctx.Err() != nil {
		return errors.New("the pool has no connection to spare for listening")
	}
	return err
}

func isPQ(db *sql.DB) bool {
	_, ok := db.Driver().(*pq.Driver)
	return ok
}

func exec(ctx context.Context, raw any, statement string) error {
	execer, ok := raw.(driver.ExecerContext)
	if !ok {
		return errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := execer.ExecContext(ctx, statement, nil)
	return err
}

// pqReceiver asks at every interval, since lib/pq reads notifications only along with an answer.
func pqReceiver(conn driver.Conn, interval time.Duration) receiver {
	var payloads []string
	pq.SetNotificationHandler(conn, func(n *pq.Notification) { payloads = append(payloads, n.Extra) })
	return func(ctx context.Context) ([]string, error) {
		err := exec(ctx, conn, "SELECT 1")
		if err == nil && len(payloads) == 0 {
			select {
			case <-time.After(min(interval, patience/4)):
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		received := payloads
		payloads = nil
		return received, err
	}
}

// pgxReceiver returns nil unless raw is a connection of pgx's stdlib package. It calls
// raw.Conn().WaitForNotification by reflection, so that programs on lib/pq need not link pgx.
func pgxReceiver(raw any) receiver {
	const pgxStdlib = "github.com/jackc/pgx/v5/stdlib"
	value := reflect.ValueOf(raw)
	if value.Kind() != reflect.Pointer || value.Type().Elem().PkgPath() != pgxStdlib {
		return nil
	}
	wait := value.MethodByName("Conn").Call(nil)[0].MethodByName("WaitForNotification")
	return func(ctx context.Context) ([]string, error) {
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		results := wait.Call([]reflect.Value{reflect.ValueOf(waiting)})
		if notification := results[0]; !notification.IsNil() {
			return []string{notification.Elem().FieldByName("Payload").String()}, nil
		}
		// It was quiet or it broke, which this tells apart.
		return nil, exec(ctx, raw, "SELECT 1")
	}
}
