package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/garbled"
	"github.com/stocktake/stocktake/internal/constraint"
	"github.com/stocktake/stocktake/scope"
)

// A part is something about a relation that is read, and can fail, on its own.
type part uint16

const (
	partColumns part = 1 << iota
	partTypes
	partComments
	partDefaults
	partKeys
	partPartitions
	partReferences
	partDefinition
	partIndexes
	partChecks
)

// A table is a relation of the batch in hand, with what has been read about it.
type table struct {
	*relation
	// unread holds the parts that failed or were not asked for, and err the first failure.
	unread part
	err    error

	columns    []column
	comment    string
	indexes    []index
	checks     []constraint.Constraint
	partitions []oid // at every level
	leaves     int
	leafRows   int64
	links      []link
	references []catalog.Reference
	synonyms   []catalog.Synonym
	definition string

	leafUncounted bool // leafRows lacks a partition
}

func (t *table) has(parts part) bool { return t.unread&parts == 0 }

func (t *table) fail(parts part, what string, err error) {
	t.unread, t.err = t.unread|parts, cmp.Or(t.err, fmt.Errorf("reading %s: %w", what, err))
}

// failAll does nothing if err is nil.
func failAll(tables []*table, parts part, what string, err error) {
	if err != nil {
		for _, t := range tables {
			t.fail(parts, what, err)
		}
	}
}

// A worker reads batches on one connection. Its buffers serve one batch after another.
type worker struct {
	*reader
	tx    *transaction
	types map[typeKey]string
	enums map[oid]string

	tables     []*table
	byID       map[oid]*table
	columns    []column
	fields     []catalog.Field
	attributes catalog.Attributes
}

func newWorker(r *reader, tx *transaction) *worker {
	return &worker{reader: r, tx: tx, types: map[typeKey]string{}, enums: map[oid]string{}, byID: map[oid]*table{}}
}

func (w *worker) drain(ctx context.Context, queue <-chan []*relation) {
	for batch := range queue {
		w.readBatch(ctx, batch)
		if w.tx.conn.lost || ctx.Err() != nil {
			return
		}
	}
}

func (w *worker) readBatch(ctx context.Context, batch []*relation) {
	clear(w.byID)
	w.tables = w.tables[:0]
	tables := make([]table, len(batch))
	for i := range batch {
		tables[i].relation = batch[i]
		w.tables, w.byID[batch[i].id] = append(w.tables, &tables[i]), &tables[i]
	}
	w.readColumns(ctx)
	w.readTypes(ctx)
	if w.wants(bringDescriptions, partComments, w.tables) {
		w.readComments(ctx)
	}
	if w.wants(bringDefaults, partDefaults, w.tables) {
		w.readDefaults(ctx)
	}
	if w.config.Brings(bringKeys) || w.config.Brings(bringStatistics) {
		w.readPartitions(ctx, w.ofKind(relkindPartitioned))
	}
	if w.wants(bringKeys, partKeys|partChecks, w.tables) {
		w.readIndexes(ctx, w.ofKind(relkindTable, relkindPartitioned, relkindMaterialized))
		w.readChecks(ctx)
	}
	if local := w.ofKind(relkindTable, relkindPartitioned); w.wants(bringKeys, partReferences, local) {
		w.readForeignKeys(ctx, local)
	}
	if views := w.ofKind(relkindView, relkindMaterialized); w.wants(bringLineage, partReferences|partDefinition, views) {
		w.readViews(ctx, views)
	}
	if foreign := w.ofKind(relkindForeign); w.wants(bringLineage, partReferences, foreign) {
		w.readForeignTables(ctx, foreign)
	}
	w.resolveLinks(ctx)
	if ctx.Err() != nil {
		return
	}
	for _, t := range w.tables {
		item := w.item(t)
		if warned := garbled.Add(w.into, item); !warned {
			w.into.Keep(item.Place, t.version)
		}
		if t.err != nil {
			w.into.Failed(item.Place, t.err)
		}
	}
}

// wants reports whether an option is on, and if not leaves its parts of the tables unread.
func (w *worker) wants(option string, parts part, tables []*table) bool {
	if w.config.Brings(option) {
		return true
	}
	for _, t := range tables {
		t.unread |= parts
	}
	return false
}

func (w *worker) ofKind(kinds ...byte) []*table {
	return slices.DeleteFunc(slices.Clone(w.tables), func(t *table) bool { return !slices.Contains(kinds, t.kind) })
}

// ask runs a query about the tables, whose oids take the place of its %s, and whose
// first column is one of them.
func (w *worker) ask(ctx context.Context, tables []*table, query string, each func(*table, row)) error {
	if len(tables) == 0 {
		return nil
	}
	ids := make([]oid, len(tables))
	for i, t := range tables {
		ids[i] = t.id
	}
	current := tables[0]
	return w.tx.query(ctx, fmt.Sprintf(query, oidArray(ids)), func(r row) {
		if id := r.oid(0); id != current.id {
			current = w.byID[id]
		}
		each(current, r)
	})
}

// askEach is ask for a query that has the server write SQL, which one locked or newly
// dropped table can fail. It then asks about the tables singly, so rows may repeat.
func (w *worker) askEach(ctx context.Context, tables []*table, parts part, what, query string, each func(*table, row)) {
	err := w.ask(ctx, tables, query+releaseLocks, each)
	if state := sqlState(err); state == "" || state == stateNoPrivilege || len(tables) == 1 {
		failAll(tables, parts, what, err)
		return
	}
	for i := range tables {
		w.askEach(ctx, tables[i:i+1], parts, what, query, each)
	}
}

// item returns a value that is valid until the next call.
func (w *worker) item(t *table) catalog.Item {
	item := catalog.Item{Place: w.place(t.relation), Kind: catalog.KindTable, NativeID: t.id.String()}
	if t.isView() {
		item.Kind = catalog.KindView
	}
	// Grown once, so that the slices cut from it stay valid.
	w.attributes = slices.Grow(w.attributes[:0], (len(t.columns)+2)*maxColumnAttributes)
	// In order of name, which saves the snapshot a sort. Those that do not apply are
	// given too, since a view can be replaced by a table of its name.
	primary, unique, indexes := t.keys()
	w.put(t.has(partChecks), catalog.AttrChecks, constraint.Format(t.checks))
	w.put(t.has(partDefinition), catalog.AttrDefinition, t.definition)
	w.put(t.has(partComments), catalog.AttrDescription, t.comment)
	w.put(t.has(partKeys|partIndexes), catalog.AttrIndexes, constraint.Format(indexes))
	w.put(w.config.Brings(bringOwners), catalog.AttrOwner, t.owner)
	counted := w.config.Brings(bringStatistics) && t.has(partPartitions)
	partitions, rows := t.counts()
	w.put(counted, catalog.AttrPartitions, partitions)
	w.put(t.has(partKeys), catalog.AttrPrimaryKey, constraint.FormatKey(primary))
	w.put(counted, catalog.AttrRowCount, rows)
	w.put(true, catalog.AttrTableType, t.tableType())
	w.put(t.has(partKeys), catalog.AttrUniqueKeys, constraint.FormatKeys(unique))
	item.Attributes = w.attributes

	if t.has(partColumns) {
		item.Fields, item.FieldsListed = w.describeColumns(t), scope.Complete
	}
	// Without the definition, listing a view's links would retire those of its columns.
	item.References, item.ReferencesListed = t.references, t.has(partReferences|partDefinition)
	if t.definition != "" && item.ReferencesListed {
		item.Query, item.Synonyms = catalog.Query{SQL: t.definition, Dialect: technology}, t.synonyms
	}
	if through, calls := w.throughCalls[t.id]; through != nil {
		item.References = append(item.References, through.References...)
		if through.ReferencesListed { // read without the routines, it would take their arguments for sources
			item.Query, item.Synonyms = catalog.Query{}, nil
		}
	} else if calls || w.callersUnknown && t.isView() {
		item.Lineage = catalog.Lineage{References: item.References}
	}
	w.log.Tell(&item)
	return item
}

func (w *worker) put(known bool, name, value string) {
	if known {
		w.attributes = append(w.attributes, catalog.Attribute{Name: name, Value: value})
	}
}

func (t *table) counts() (partitions, rows string) {
	estimate := t.rows
	if t.kind == relkindPartitioned {
		partitions, estimate = strconv.Itoa(t.leaves), t.leafRows
	}
	if estimate == 0 && t.leafUncounted {
		return partitions, ""
	}
	if estimate >= 0 && t.kind != relkindView {
		rows = strconv.FormatInt(estimate, 10)
	}
	return partitions, rows
}

func (r *relation) tableType() string {
	switch {
	case r.kind == relkindPartitioned:
		return "partitioned"
	case r.kind == relkindMaterialized:
		return "materialized"
	case r.kind == relkindForeign:
		return "foreign"
	case r.unlogged:
		return "unlogged"
	}
	return ""
}
