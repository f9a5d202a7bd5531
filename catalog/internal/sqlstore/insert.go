package sqlstore

import (
	"context"
	"slices"
	"strings"
)

// A table names its columns, those of the primary key first.
type table struct {
	name    string
	keys    int
	columns []string
}

// copyFrom is the number of rows from which COPY repays its round trips.
const copyFrom = 128

// insertNow is insert for rows that wait no longer for others.
func (t *tx) insertNow(ctx context.Context, into table, values []any) error {
	if t.store.dialect.Copy && (len(values) >= copyFrom*len(into.columns) || sizeOf(values) > maxScript) {
		// A last call with no values ends the COPY.
		calls := append(slices.Collect(slices.Chunk(values, len(into.columns))), nil)
		return t.execMany(ctx, "COPY "+into.String()+" FROM STDIN", calls)
	}
	return t.insertRows(ctx, into, values, "")
}

// upsert adds or replaces rows.
func (t *tx) upsert(ctx context.Context, into table, values []any) error {
	var sets []string
	for _, column := range into.columns[into.keys:] {
		sets = append(sets, column+" = excluded."+column)
	}
	conflict := " ON CONFLICT (" + strings.Join(into.columns[:into.keys], ", ") + ") DO UPDATE SET "
	return t.insertRows(ctx, into, values, conflict+strings.Join(sets, ", "))
}

func (t *tx) insertRows(ctx context.Context, into table, values []any, suffix string) error {
	width := len(into.columns)
	statement := func(values int) string {
		row := ",(?" + strings.Repeat(",?", width-1) + ")"
		return "INSERT INTO " + into.String() + " VALUES " + strings.Repeat(row, values/width)[1:] + suffix
	}
	size := width * t.store.dialect.RowsPerInsert
	whole := len(values) - len(values)%size
	if whole > 0 {
		if err := t.release(ctx, into.name); err != nil {
			return err
		}
		if err := t.execMany(ctx, statement(size), slices.Collect(slices.Chunk(values[:whole], size))); err != nil {
			return err
		}
	}
	if rest := values[whole:]; len(rest) > 0 {
		return t.exec(ctx, into.name, statement(len(rest)), rest...)
	}
	return nil
}

// execMany prepares a statement once, and runs it with each list of arguments.
func (t *tx) execMany(ctx context.Context, query string, calls [][]any) error {
	if err := t.sendScript(ctx); err != nil {
		return err
	}
	stmt, err := t.conn.PrepareContext(ctx, t.sql(query))
	if err != nil {
		return t.check(ctx, err)
	}
	defer stmt.Close()
	// Drivers start a goroutine for each call that can be cancelled.
	uncancelled := context.WithoutCancel(ctx)
	for _, args := range calls {
		if err = ctx.Err(); err == nil {
			_, err = stmt.ExecContext(uncancelled, args...)
		}
		if err != nil {
			break
		}
	}
	return t.check(ctx, err)
}

// remove deletes the rows that f selects.
func (t *tx) remove(ctx context.Context, from string, f *filter) error {
	return t.exec(ctx, from, "DELETE FROM @"+from+f.String(), f.args...)
}

func (t table) String() string { return "@" + t.name + " (" + strings.Join(t.columns, ", ") + ")" }
