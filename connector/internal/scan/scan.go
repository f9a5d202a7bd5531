package scan

import (
	"context"
	"database/sql"

	"github.com/stocktake/stocktake/connector/internal/garbled"
)

// A Querier is a connection or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Each scans every row of a query into dest, and calls take after each. A result that is cut
// off is an error, so that it never looks like a shorter one. Strings are made valid text by
// [garbled.Mend].
func Each(ctx context.Context, from Querier, query string, args, dest []any, take func()) error {
	return Until(ctx, from, query, args, dest, func() error {
		take()
		return nil
	})
}

// Until is [Each] that ends with the first error of take.
func Until(ctx context.Context, from Querier, query string, args, dest []any, take func() error) error {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		mend(dest)
		if err := take(); err != nil {
			return err
		}
	}
	return rows.Err()
}

func mend(dest []any) {
	for _, target := range dest {
		switch text := target.(type) {
		case *string:
			*text = garbled.Mend(*text)
		case *sql.NullString:
			text.String = garbled.Mend(text.String)
		}
	}
}
