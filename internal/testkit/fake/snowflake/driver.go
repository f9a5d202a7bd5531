package snowflake

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/stocktake/stocktake/internal/testkit/fake/fakesql"
)

// DB returns a connection such as the vendor's driver gives, signed in with the role that may set tags.
func (s *Server) DB() *sql.DB { return sql.OpenDB(conn{s}) }

type conn struct{ server *Server }

func (c conn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c conn) Open(string) (driver.Conn, error)             { return c, nil }
func (c conn) Driver() driver.Driver                        { return c }
func (conn) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (conn) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (conn) Close() error                                   { return nil }

func (c conn) QueryContext(_ context.Context, statement string, _ []driver.NamedValue) (driver.Rows, error) {
	defer c.server.Locked()()
	result, err := c.server.execute(login{TagRole, true, c.server.Quirks.RowsPerResultSet}, statement)
	if err != nil {
		return nil, err
	}
	return rows{result}, nil
}

type rows struct{ *fakesql.Result }

func (r rows) Columns() []string { return r.Names }
func (rows) Close() error        { return nil }

func (r rows) Next(into []driver.Value) error {
	if len(r.Rows) == 0 {
		return io.EOF
	}
	for i, cell := range r.Rows[0] {
		switch {
		case cell == nil:
			into[i] = nil
		case r.Types[i] == "TIMESTAMP_LTZ":
			seconds, _ := strconv.ParseInt(strings.TrimSuffix(*cell, ".000000000"), 10, 64) // the fake wrote it
			into[i] = time.Unix(seconds, 0).In(time.FixedZone("", -7*3600))
		default:
			into[i] = *cell
		}
	}
	r.Rows = r.Rows[1:]
	return nil
}
