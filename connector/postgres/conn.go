package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/stocktake/stocktake/connector/internal/garbled"
)

// SQLSTATE codes.
const (
	stateProtocol      = "08P01" // how poolers refuse a database
	stateUnsupported   = "0A000"
	stateNotAuthorized = "28000"
	stateBadPassword   = "28P01"
	stateNoDatabase    = "3D000"
	stateNoPrivilege   = "42501"
	stateNoFunction    = "42883"
	stateTooMany       = "53300"
	stateNotAccepting  = "55000"
	stateLockTimeout   = "55P03"
	stateCanceled      = "57014"
)

func sqlState(err error) string {
	if e := pq.As(err); e != nil {
		return string(e.Code)
	}
	return ""
}

// A serverError is the server's message without the driver's trimmings.
type serverError struct{ cause *pq.Error }

func (e serverError) Error() string { return garbled.Mend(e.cause.Message) }
func (e serverError) Unwrap() error { return e.cause }

var errConnectionLost = errors.New("the connection to the server was lost")

type driverConn interface {
	driver.Conn
	driver.QueryerContext
}

// A conn is one connection, used below database/sql: a pool would swap it for one
// outside the snapshot, and scanning would cost more than the rest of the read.
type conn struct {
	driver driverConn
	socket net.Conn
	lost   bool

	dials   int         // more than one if the server turned TLS down
	unwatch func() bool // detaches socket from the context of signing in
}

// query runs statements, of which one at most returns rows, and calls each for
// every row. An error may come after some rows.
func (c *conn) query(ctx context.Context, statements string, each func(row)) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if c.lost {
		return errConnectionLost
	}
	// The driver would ask the server to cancel, and wait for ever on one that hangs.
	unwatch := context.AfterFunc(ctx, func() { c.socket.Close() })
	err := c.scan(statements, each)
	if !unwatch() {
		c.lost = true
		return context.Cause(ctx)
	}
	if err == nil {
		return nil
	}
	if e := pq.As(err); e != nil && !e.Fatal() {
		return serverError{e}
	}
	c.lost = true
	if errors.Is(err, driver.ErrBadConn) {
		return errConnectionLost
	}
	return fmt.Errorf("%w: %w", errConnectionLost, err)
}

func (c *conn) scan(statements string, each func(row)) error {
	rows, err := c.driver.QueryContext(context.Background(), statements, nil)
	if err != nil {
		return err
	}
	values := make([]driver.Value, len(rows.Columns()))
	for {
		switch err := rows.Next(values); {
		case err == io.EOF: //nolint:errorlint // only the bare value is the end; a wrapped one is a cut
			return rows.Close()
		case err != nil:
			return err
		case each != nil:
			each(values)
		}
	}
}

func (c *conn) close() {
	c.driver.Close()
	c.lost = true
}

// A row is valid until the next is read. NULL reads as the zero value.
type row []driver.Value

func (r row) null(i int) bool { return r[i] == nil }

func (r row) bool(i int) bool { return r[i] == true }

func (r row) int(i int) int64 {
	n, _ := r[i].(int64)
	return n
}

// text is valid UTF-8, whatever the server sent.
func (r row) text(i int) string { return garbled.Mend(r.raw(i)) }

func (r row) raw(i int) string {
	if bytes, ok := r[i].([]byte); ok {
		return string(bytes)
	}
	text, _ := r[i].(string)
	return text
}

func (r row) oid(i int) oid {
	digits, _ := r[i].([]byte)
	var id oid
	for _, digit := range digits {
		id = id*10 + oid(digit-'0')
	}
	return id
}

// texts reads an array of names or of text.
func (r row) texts(i int) []string {
	var list pq.StringArray
	_ = list.Scan(r.text(i)) // the server wrote it, and no query lets it hold NULL
	return list
}

type oid uint32

func (id oid) String() string { return strconv.FormatUint(uint64(id), 10) }

// oidArray writes ids as a subquery, which spares the planner an estimate for each
// and has it use the catalog's index however stale its statistics are.
func oidArray(ids []oid) string {
	text := append(make([]byte, 0, 8*len(ids)+32), "(SELECT '{"...)
	for i, id := range ids {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendUint(text, uint64(id), 10)
	}
	return string(append(text, "}'::oid[])::oid[]"...))
}

func nameArray(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = pq.QuoteLiteral(strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", ""), ""))
	}
	return "ARRAY[" + strings.Join(quoted, ",") + "]::name[]"
}
