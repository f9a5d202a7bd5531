package mysql

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/garbled"
	"github.com/stocktake/stocktake/connector/internal/querylog"
	"github.com/stocktake/stocktake/internal/constraint"
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

// maxNamed is the most tables that a query names. Past it, all are read.
const maxNamed = 5000

// A table is a table, a view or a sequence.
type table struct {
	name, tableType, comment string
	engine                   sql.NullString
	partitioned              bool
	rows, bytes              string
	definition               string // of a view, if it is shown

	primary         []string
	unique          [][]string
	indexes, checks []constraint.Constraint
	references      []catalog.Reference
	keyed           bool // a column says that it is in a primary or unique key
}

func (t *table) view() bool { return strings.HasSuffix(t.tableType, "VIEW") }

// broken reports whether the server could not open a table. Its comment is then the error.
func (t *table) broken() bool { return !t.view() && !t.engine.Valid }

// rowCount is empty for the engines that keep no count. They answer with a constant, 0 or 2,
// whatever they hold.
func (t *table) rowCount() string {
	if slices.Contains([]string{"CSV", "BLACKHOLE"}, strings.ToUpper(t.engine.String)) {
		return ""
	}
	return t.rows
}

// A reader reads one database. It adds nothing until it has seen the grants again,
// since they decide how far each table can be trusted.
type reader struct {
	*link
	config   connector.Config
	database string
	into     *catalog.Snapshot

	named  []string // the tables to ask for; nil for all
	tables map[string]*table
	// columns holds those of each table, packed, at a place of its name alone.
	columns      *catalog.Snapshot
	complaints   []string // about tables whose columns were skipped
	keysRead     bool
	eventsListed bool
	log          *querylog.Log
}

func (r *reader) read(ctx context.Context) error {
	proof, err := r.proof(ctx)
	if err != nil {
		return err
	}
	whole := proof.onDatabase(r.database, showsTables)
	if err := r.listTables(ctx); err != nil {
		return fmt.Errorf("listing its tables: %w", err)
	}
	if whole {
		if err := r.checkAccess(ctx); err != nil {
			return err
		}
	}
	if err := r.readTables(ctx); err != nil {
		return err
	}
	routines, routinesErr := r.readRoutines(ctx, proof)
	if proof, err = r.confirm(ctx, proof); err != nil {
		return cmp.Or(routinesErr, err)
	}
	if whole && !proof.onDatabase(r.database, showsTables) {
		return errGrantLost
	}
	if err := r.addTables(ctx, proof); err != nil {
		return err
	}
	if whole || len(r.tables) > 0 || proof.holds(func(g *grants) bool { return g.nameTablesOf(r.database) }) {
		r.into.Listed(scope.Place{r.database}, trust(whole), catalog.KindTable, catalog.KindView)
	} else {
		// Seeing nothing, with no grant to see anything, is no listing.
		r.into.Failed(scope.Place{r.database}, errors.New("the login has no grant on any of its tables: grant it REFERENCES"))
	}
	if routinesErr != nil {
		return fmt.Errorf("listing its routines: %w", routinesErr)
	}
	r.addRoutines(routines, proof)
	return nil
}

var errGrantLost = errors.New("the login's grants on it are not those in force, or changed while it was being read")

// checkAccess has the server confirm the proof, by asking for a table that is not
// there. It admits that only to a login whose privileges cover the whole database.
func (r *reader) checkAccess(ctx context.Context) error {
	switch err := r.exec(ctx, "SHOW CREATE TABLE stocktake_"+rand.Text()); refusal(err) {
	case codeNoSuchTable:
		return nil
	case 0:
		return err
	default:
		return errGrantLost
	}
}

func (r *reader) place(name string) scope.Place { return scope.Place{r.database, name} }

// where selects the rows of an information_schema table that are about names.
func (r *reader) where(names []string) (condition string, args []any) {
	condition, args = " WHERE table_schema = ?", []any{r.database}
	if slices.ContainsFunc(names, garbled.Mended) {
		return condition, args
	}
	for _, name := range names {
		args = append(args, name)
	}
	if len(names) > 0 {
		condition += " AND table_name IN (?" + strings.Repeat(", ?", len(names)-1) + ")"
	}
	return condition, args
}

func (r *reader) listTables(ctx context.Context) error {
	if filter := r.into.Filter(); !filter.IsZero() {
		// Names alone cost the server little, and let any pattern be pushed down.
		condition, args := r.where(nil)
		all, err := r.column(ctx, "SELECT table_name FROM information_schema.tables"+condition, args...)
		count := len(all)
		wanted := slices.DeleteFunc(all, func(name string) bool { return !filter.Wants(r.place(name)) })
		if err != nil || len(wanted) == 0 {
			return err
		}
		if len(wanted) <= min(count/2, maxNamed) {
			r.named = wanted
		}
	}
	return r.describeTables(ctx, r.named)
}

func (r *reader) describeTables(ctx context.Context, names []string) error {
	sizes := "'', ''"
	if r.config.Brings(bringStatistics) {
		sizes = "coalesce(table_rows, ''), coalesce(data_length + index_length, '')"
	}
	var row table
	condition, args := r.where(names)
	return r.each(ctx, `SELECT table_name, table_type, coalesce(table_comment, ''), engine,
		coalesce(create_options, '') LIKE '%partitioned%', `+sizes+` FROM information_schema.tables`+condition,
		args, []any{&row.name, &row.tableType, &row.comment, &row.engine, &row.partitioned, &row.rows, &row.bytes}, func() {
			if r.into.Filter().Wants(r.place(row.name)) {
				r.tables[row.name] = new(row)
			}
		})
}

func (r *reader) readTables(ctx context.Context) error {
	if len(r.tables) == 0 && !r.into.Filter().IsZero() {
		return nil
	}
	unlisted, err := r.readColumns(ctx)
	if err != nil {
		return fmt.Errorf("reading its columns: %w", err)
	}
	// A table is out of sight for a moment while it is rebuilt or swapped.
	for names := range slices.Chunk(unlisted, maxNamed) {
		if err := r.describeTables(ctx, names); err != nil {
			return fmt.Errorf("listing its tables: %w", err)
		}
	}
	if err := r.readKeys(ctx); err != nil {
		return fmt.Errorf("reading its keys: %w", err)
	}
	if err := r.readChecks(ctx); err != nil {
		return fmt.Errorf("reading its checks: %w", err)
	}
	if err := r.readViews(ctx); err != nil {
		return fmt.Errorf("reading its views: %w", err)
	}
	return nil
}

func (r *reader) readViews(ctx context.Context) error {
	var views []string
	for name, t := range r.tables {
		if t.view() {
			views = append(views, name)
		}
	}
	if len(views) == 0 {
		return nil
	}
	if len(views) > maxNamed {
		views = nil
	}
	var name, definition string
	condition, args := r.where(views)
	return r.each(ctx, "SELECT table_name, coalesce(view_definition, '') FROM information_schema.views"+condition,
		args, []any{&name, &definition}, func() {
			if t := r.tables[name]; t != nil {
				t.definition = sqlparse.HideSecrets(sqlparse.MySQL, definition)
			}
		})
}

func (r *reader) addTables(ctx context.Context, p proof) error {
	everywhere := p.onDatabase(r.database, showsColumns)
	hiddenViews := 0
	for _, name := range slices.Sorted(maps.Keys(r.tables)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		t := r.tables[name]
		r.tables[name] = nil // the snapshot grows as this shrinks
		if t.view() && t.definition == "" {
			hiddenViews++
		}
		r.add(t, everywhere || p.holds(func(g *grants) bool { return g.onTable(r.database, name)&showsColumns != 0 }))
	}
	if hiddenViews > 0 {
		r.into.Warn(fmt.Sprintf(
			"the SQL of views in %s is hidden (%d of them), so their lineage is not read: that takes SELECT and SHOW VIEW on each",
			scope.Place{r.database}, hiddenViews))
	}
	return nil
}

// add adds a table. Each has a column, so none means that they were not read.
func (r *reader) add(t *table, proven bool) {
	item := catalog.Item{Place: r.place(t.name), Kind: catalog.KindTable}
	if packed := r.columns.Root().Child(t.name); packed != nil {
		item.Fields = r.columns.Item(packed, nil).Fields
	}
	if len(item.Fields) > 0 && !t.broken() {
		item.FieldsListed = trust(proven)
	} else {
		r.into.Failed(item.Place, r.whyUnread(t, proven))
	}
	say := func(name, value string) {
		item.Attributes = append(item.Attributes, catalog.Attribute{Name: name, Value: value})
	}
	if t.view() {
		// What a table of this name had is gone.
		item.Kind, t.comment = catalog.KindView, ""
	}
	if t.definition != "" {
		item.Query = catalog.Query{SQL: t.definition, Dialect: technology}
	}
	if t.definition != "" || !t.view() {
		say(catalog.AttrDefinition, t.definition)
	}
	if !t.broken() {
		say(catalog.AttrDescription, t.comment)
		say(attrEngine, t.engine.String)
		say(catalog.AttrTableType, t.detail())
	}
	if !t.broken() && r.config.Brings(bringStatistics) {
		say(catalog.AttrRowCount, t.rowCount())
		say(catalog.AttrSizeBytes, t.bytes)
	}
	// A key shows as far as its columns do, so part of one could pass for the whole.
	keysKnown := r.keysRead && item.FieldsListed == scope.Complete && (!t.keyed || len(t.primary)+len(t.unique) > 0)
	if keysKnown || t.view() {
		t.dropHiddenKeyColumns(item.Fields)
		say(catalog.AttrPrimaryKey, constraint.FormatKey(t.primary))
		say(catalog.AttrUniqueKeys, constraint.FormatKeys(t.unique))
		say(catalog.AttrIndexes, constraint.Format(t.indexes))
		say(catalog.AttrChecks, constraint.Format(t.checks))
	}
	item.References, item.ReferencesListed = t.references, keysKnown && !t.view()
	r.log.Tell(&item)
	garbled.Add(r.into, item)
}

const attrEngine = "engine"

func (t *table) detail() string {
	switch {
	case t.partitioned:
		return "partitioned"
	case t.view() || t.tableType == "BASE TABLE":
		return ""
	}
	return strings.ToLower(t.tableType)
}

func (r *reader) whyUnread(t *table, proven bool) error {
	if t.broken() || t.view() && t.comment != "VIEW" {
		return fmt.Errorf("the server cannot open it: %s", t.comment)
	}
	for _, complaint := range r.complaints {
		if strings.Contains(complaint, "'"+r.database+"."+t.name+"'") {
			return fmt.Errorf("the server cannot open it: %s", complaint)
		}
	}
	if proven {
		return errors.New("the server shows none of its columns: it is broken, or was dropped while being read")
	}
	return errors.New("the login may see none of its columns: grant it REFERENCES")
}
