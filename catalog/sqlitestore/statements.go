package sqlitestore

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
)

// Preparing a small statement costs as much as running it, and database/sql cannot keep one for a
// connection that goes back to the pool. So the connections that [Open] makes keep their own.

// keptStatements bounds those of one connection, which starts again when it has so many.
const keptStatements = 200

type keepingConnector struct{ driver.Connector }

// sqliteConn and sqliteStmt are what database/sql uses of the driver.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func (c keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{sqliteConn: conn.(sqliteConn), idle: map[string]sqliteStmt{}}, nil
}

// A keepingConn lends out each statement to one user at a time.
type keepingConn struct {
	sqliteConn
	idle map[string]sqliteStmt
}

func (c *keepingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	stmt := c.idle[query]
	if stmt == nil {
		prepared, err := c.sqliteConn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		stmt = prepared.(sqliteStmt)
	}
	delete(c.idle, query)
	return lent{stmt, c, query}, nil
}

// A statement with no placeholder may be a script, or a pragma that acts as it is prepared.
func worthKeeping(query string) bool { return strings.Contains(query, "?") }

// ExecContext and QueryContext have database/sql prepare what is worth keeping.
func (c *keepingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if worthKeeping(query) {
		return nil, driver.ErrSkip
	}
	return c.sqliteConn.ExecContext(ctx, query, args)
}

func (c *keepingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if worthKeeping(query) {
		return nil, driver.ErrSkip
	}
	return c.sqliteConn.QueryContext(ctx, query, args)
}

func (c *keepingConn) Close() error { return errors.Join(c.closeIdle(), c.sqliteConn.Close()) }

func (c *keepingConn) closeIdle() (err error) {
	for _, stmt := range c.idle {
		err = errors.Join(err, stmt.Close())
	}
	clear(c.idle)
	return err
}

// A lent statement goes back to its connection when it is closed.
type lent struct {
	sqliteStmt
	conn  *keepingConn
	query string
}

func (s lent) Close() (err error) {
	if !worthKeeping(s.query) || s.conn.idle[s.query] != nil {
		return s.sqliteStmt.Close()
	}
	if len(s.conn.idle) >= keptStatements {
		err = s.conn.closeIdle()
	}
	s.conn.idle[s.query] = s.sqliteStmt
	return err
}
