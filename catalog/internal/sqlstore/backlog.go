package sqlstore

import (
	"context"
	"slices"
	"strings"
)

const (
	// maxHeld bounds the bytes of the new rows that wait.
	maxHeld = 1 << 20
	// maxScript is the size past which sending values as text costs more than a round trip.
	maxScript = 64 << 10
)

// A backlog holds an update's writes to a server until it reads or commits. Most are small, and
// cost less than their round trips. Tables do not refer to each other, so only the order within each matters.
type backlog struct {
	// script has statements with their values written out.
	script []byte
	// inserts come after the script, and are one for each table.
	inserts []heldRows
	size    int
}

type heldRows struct {
	into   table
	values []any
}

func sizeOf(values []any) (size int) {
	for _, value := range values {
		switch value := value.(type) {
		case []byte:
			size += len(value)
		case string:
			size += len(value)
		}
	}
	return size + 16*len(values)
}

func (b *backlog) indexOf(name string) int {
	return slices.IndexFunc(b.inserts, func(rows heldRows) bool { return rows.into.name == name })
}

// insert adds rows that are known to be new. values holds them one after another, and is given away.
func (t *tx) insert(ctx context.Context, into table, values []any) error {
	if t.store.dialect.Literal == nil || len(values) == 0 {
		return t.insertRows(ctx, into, values, "")
	}
	b := &t.backlog
	if i := b.indexOf(into.name); i >= 0 {
		b.inserts[i].values = append(b.inserts[i].values, values...)
	} else {
		b.inserts = append(b.inserts, heldRows{into, values})
	}
	if b.size += sizeOf(values); b.size > maxHeld {
		return t.releaseAll(ctx)
	}
	return nil
}

// exec runs a statement that changes one table, by the next read or the commit.
func (t *tx) exec(ctx context.Context, name, query string, args ...any) error {
	if err := t.release(ctx, name); err != nil {
		return err
	}
	literal := t.store.dialect.Literal
	if literal == nil || sizeOf(args) > maxScript {
		if err := t.sendScript(ctx); err != nil {
			return err
		}
		_, err := t.conn.ExecContext(ctx, t.sql(query), args...)
		return t.check(ctx, err)
	}
	b, rest := &t.backlog, t.store.expand(query)
	for _, arg := range args {
		var before string
		before, rest, _ = strings.Cut(rest, "?")
		b.script = literal(append(b.script, before...), arg)
	}
	if b.script = append(append(b.script, rest...), ';'); len(b.script) > maxScript {
		return t.sendScript(ctx)
	}
	return nil
}

// release writes the rows that wait for a table.
func (t *tx) release(ctx context.Context, name string) error {
	b := &t.backlog
	i := b.indexOf(name)
	if i < 0 {
		return t.ready(ctx)
	}
	rows := b.inserts[i]
	b.inserts, b.size = slices.Delete(b.inserts, i, i+1), b.size-sizeOf(rows.values)
	return t.insertNow(ctx, rows.into, rows.values)
}

func (t *tx) releaseAll(ctx context.Context) error {
	for len(t.backlog.inserts) > 0 {
		if err := t.release(ctx, t.backlog.inserts[0].into.name); err != nil {
			return err
		}
	}
	return t.ready(ctx)
}

func (t *tx) sendScript(ctx context.Context) error {
	if err := t.ready(ctx); err != nil || len(t.backlog.script) == 0 {
		return err
	}
	_, err := t.conn.ExecContext(ctx, string(t.backlog.script))
	t.backlog.script = t.backlog.script[:0]
	return t.check(ctx, err)
}

// catchUp sends all that waits.
func (t *tx) catchUp(ctx context.Context) error {
	if err := t.releaseAll(ctx); err != nil {
		return err
	}
	return t.sendScript(ctx)
}
