package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/stocktake/stocktake/catalog"
)

func primaryKey(columns []column) []string {
	var names []string
	for _, c := range columns {
		if c.keyPosition > len(names) {
			names = append(names, make([]string, c.keyPosition-len(names))...)
		}
		if c.keyPosition > 0 {
			names[c.keyPosition-1] = c.name
		}
	}
	return names
}

// A foreignKey is as it was declared: names in any letter case, and no parent
// columns where it means the parent's primary key.
type foreignKey struct {
	child    *relation
	parent   string
	from, to []string
}

func (r *reader) readForeignKeys(ctx context.Context, tables string) error {
	var (
		declared     []foreignKey
		rowid        int64
		position     int
		parent, from string
		to           sql.NullString
	)
	err := r.each(ctx, `
		SELECT m.rowid, f.seq, f."table", f."from", f."to"
		FROM `+wantedTables+` CROSS JOIN pragma_foreign_key_list(m.name, 'main') f`,
		[]any{tables}, []any{&rowid, &position, &parent, &from, &to}, func() {
			if position == 0 {
				declared = append(declared, foreignKey{child: r.byRowid[rowid], parent: parent})
			}
			key := &declared[len(declared)-1]
			key.from = append(key.from, from)
			if to.Valid {
				key.to = append(key.to, to.String)
			}
		})
	if err != nil {
		return err
	}
	// Grouped by parent, so that each one's columns are read once and not kept.
	slices.SortStableFunc(declared, func(a, b foreignKey) int { return cmp.Compare(fold(a.parent), fold(b.parent)) })
	var target *relation
	var columns []column
	for _, key := range declared {
		if next := r.byName[fold(key.parent)]; next != target {
			target, columns = next, nil
			if target != nil && target.ordinary() {
				if columns, err = r.columnsOf(ctx, target); err != nil {
					return err
				}
			}
		}
		if target != nil {
			key.parent = target.name
		}
		key.child.references = append(key.child.references, key.reference(columns))
	}
	return nil
}

// reference spells the key as the parent's columns are spelled. SQLite accepts a key
// whose parent is absent or does not fit; that keeps what was written.
func (k foreignKey) reference(parent []column) catalog.Reference {
	ref := catalog.Reference{To: catalog.Name{Path: []string{container, k.parent}}, Relation: catalog.References}
	if k.to == nil {
		k.to = primaryKey(parent)
	}
	if len(k.to) != len(k.from) {
		return ref
	}
	for i, to := range k.to {
		if at := slices.IndexFunc(parent, func(c column) bool { return fold(c.name) == fold(to) }); at >= 0 {
			to = parent[at].name
		}
		ref.Columns = append(ref.Columns, catalog.ColumnPair{From: k.from[i], To: to})
	}
	return ref
}
