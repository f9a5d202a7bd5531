package postgres

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/garbled"
	"github.com/stocktake/stocktake/connector/internal/querylog"
	"github.com/stocktake/stocktake/scope"
)

// Relations are read in batches, which keeps memory flat, queries short and locks
// few. Weights are in columns, by what each thing costs the server.
const (
	batchWeight    = 10_000
	relationWeight = 5
	viewWeight     = 60

	maxConnections = 3
	// batchesPerConnection is the work that repays signing in once more.
	batchesPerConnection = 2
)

// userSchema is true of the rows of pg_namespace n that are catalogued. The server
// keeps the prefix for its own, the temporary ones among them.
const userSchema = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

// Values of pg_class.relkind.
const (
	relkindTable        = 'r'
	relkindPartitioned  = 'p'
	relkindView         = 'v'
	relkindMaterialized = 'm'
	relkindForeign      = 'f'

	cataloguedKinds = `('r', 'p', 'v', 'm', 'f')`
)

// A relation is a table or a view, as listed.
type relation struct {
	id           oid
	kind         byte
	unlogged     bool
	hasChecks    bool
	width        int32 // columns, dropped ones included
	rows         int64 // negative if unknown
	schema, name string
	owner        string
	version      string // empty if there is none to keep it under
}

func (r *relation) isView() bool { return r.kind == relkindView || r.kind == relkindMaterialized }

// estimate returns the rows of a table, or -1 if it was never counted. Before PostgreSQL 14 such
// a table has no tuples and no pages, and so cannot be told from one that was found empty.
func estimate(version, tuples, pages int64) int64 {
	if version < 140000 && tuples == 0 && pages == 0 {
		return -1
	}
	return tuples
}

// A reader reads one database. Once it has listed the relations it changes no more,
// and its workers share it.
type reader struct {
	*session
	database string
	onto     string // the name to connect to
	into     *catalog.Snapshot

	schemas   map[oid]string // those wanted
	relations []relation     // those wanted, by oid
	survey    *survey        // nil unless versions are yet to be given

	// throughCalls has the links of each view that calls a routine, or nil where they were not read.
	throughCalls   map[oid]*catalog.Lineage
	callersUnknown bool
	log            *querylog.Log
}

// listed returns a relation that is wanted, or else nil.
func (r *reader) listed(id oid) *relation {
	if i, ok := slices.BinarySearchFunc(r.relations, id, func(r relation, id oid) int {
		return cmp.Compare(r.id, id)
	}); ok {
		return &r.relations[i]
	}
	return nil
}

func (r *reader) place(rel *relation) scope.Place {
	return scope.Place{r.database, rel.schema, rel.name}
}

func (r *reader) read(ctx context.Context, t *transaction) error {
	schemas, err := r.readSchemas(ctx, t)
	if err != nil {
		return err
	}
	defer r.offerNames(ctx, t)
	if len(schemas) == 0 {
		return nil
	}
	err = r.listRelations(ctx, t, schemas)
	if r.config.Brings(bringRoutines) {
		r.readRoutines(ctx, t, schemas)
	}
	if err != nil {
		return fmt.Errorf("listing its tables: %w", err)
	}
	r.readLog(ctx, t)
	r.readBatches(ctx, t)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, schema := range r.schemas {
		r.into.Listed(scope.Place{r.database, schema}, scope.Complete, catalog.KindTable, catalog.KindView)
	}
	return nil
}

// offerNames shows the filter the names that were not asked for, if a pattern has matched
// nothing, so that the run can suggest the nearest.
func (r *reader) offerNames(ctx context.Context, t *transaction) {
	filter := r.into.Filter()
	if !filter.Seeks(scope.Place{r.database}) {
		return
	}
	query := `SELECT nspname, coalesce(relname, '') FROM pg_namespace n
		LEFT JOIN pg_class ON relnamespace = n.oid AND NOT relispartition AND relkind IN ` + cataloguedKinds + `
		WHERE ` + userSchema + ` LIMIT 100000`
	_ = t.query(ctx, query, func(row row) { // a failure costs only the suggestion
		place := scope.Place{r.database, row.text(0)}
		if name := row.text(1); name != "" {
			place = append(place, name)
		}
		filter.Locate(place)
	})
}

// readSchemas adds the wanted schemas, and returns their oids.
func (r *reader) readSchemas(ctx context.Context, t *transaction) ([]oid, error) {
	query := `SELECT oid, nspname, pg_get_userbyid(nspowner) FROM pg_namespace n WHERE ` + userSchema
	if names, ok := r.into.Filter().Names(scope.Place{r.database}); ok && !slices.ContainsFunc(names, garbled.Mended) {
		query += " AND nspname = ANY(" + nameArray(names) + ")"
	}
	var ids []oid
	var owners []string
	r.schemas = map[oid]string{}
	err := t.query(ctx, query, func(row row) {
		if name := row.text(1); r.into.Filter().Wants(scope.Place{r.database, name}) {
			ids, owners, r.schemas[row.oid(0)] = append(ids, row.oid(0)), append(owners, row.text(2)), name
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing its schemas: %w", err)
	}
	comments, err := r.comments(ctx, t, "pg_description", "pg_namespace", ids...)
	for i, id := range ids {
		place := scope.Place{r.database, r.schemas[id]}
		garbled.Add(r.into, catalog.Item{
			Place: place, Kind: catalog.KindSchema, NativeID: id.String(), Attributes: r.labels(comments, id, owners[i]),
		})
		if err != nil {
			r.into.Failed(place, err)
		}
	}
	r.into.Listed(scope.Place{r.database}, scope.Complete)
	return ids, nil
}

// wantedNames returns all that the filter wants of any schema, if it spells them out.
func (r *reader) wantedNames() (all []string, ok bool) {
	for _, schema := range r.schemas {
		names, ok := r.into.Filter().Names(scope.Place{r.database, schema})
		if !ok || slices.ContainsFunc(names, garbled.Mended) {
			return nil, false
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all), true
}

// inSchemas narrows a query to a few schemas. The server would compare each row with
// each of them, so many are left for the caller to sift.
func inSchemas(column string, schemas []oid) string {
	if len(schemas) > 8 {
		return ""
	}
	return " AND " + column + " = ANY(" + oidArray(schemas) + ")"
}

func (r *reader) listRelations(ctx context.Context, t *transaction, schemas []oid) error {
	query := `
		SELECT oid, relnamespace, relname, relkind, relpersistence = 'u', relnatts, reltuples::int8,
		       pg_get_userbyid(relowner), relispartition, relpages, relchecks > 0
		FROM pg_class WHERE relkind IN ` + cataloguedKinds
	if names, ok := r.wantedNames(); ok {
		query += " AND relname = ANY(" + nameArray(names) + ")"
	}
	query += inSchemas("relnamespace", schemas)
	place, partitions := scope.Place{r.database, "", ""}, map[oid]scope.Place{}
	err := t.query(ctx, query, func(row row) {
		schema, wanted := r.schemas[row.oid(1)]
		if !wanted {
			return
		}
		place[1], place[2] = schema, row.text(2)
		switch {
		case !r.into.Filter().Wants(place):
		case row.bool(8):
			partitions[row.oid(0)] = slices.Clone(place)
		default:
			r.relations = append(r.relations, relation{
				id: row.oid(0), schema: schema, name: place[2], kind: row.text(3)[0],
				unlogged: row.bool(4), hasChecks: row.bool(10),
				width: int32(row.int(5)), rows: estimate(r.identity.number, row.int(6), row.int(9)), owner: row.text(7),
			})
		}
	})
	if err != nil {
		return err
	}
	slices.SortFunc(r.relations, func(a, b relation) int { return cmp.Compare(a.id, b.id) })
	r.spareAttached(ctx, t, partitions)
	return nil
}

// spareAttached keeps a table that has become a partition from being taken for gone. One
// that was made a partition by the transaction that created it was never seen as a table.
func (r *reader) spareAttached(ctx context.Context, t *transaction, partitions map[oid]scope.Place) {
	if len(partitions) == 0 {
		return
	}
	// No ALTER rewrites the row of a system column. If the query fails, more are spared.
	_ = t.query(ctx, `
		SELECT inhrelid FROM pg_inherits i JOIN pg_attribute a ON a.attrelid = inhrelid AND a.attnum = -1
		WHERE a.xmin = i.xmin AND inhrelid = ANY(`+oidArray(slices.Collect(maps.Keys(partitions)))+`)`,
		func(row row) { delete(partitions, row.oid(0)) })
	for id, place := range partitions {
		r.into.Folded(place, id.String(), "it has been attached as a partition, and is folded into its root")
	}
}

// batches returns a closed queue of the relations, in runs of about equal weight.
func batches(relations []*relation) <-chan []*relation {
	var runs [][]*relation
	start, weight := 0, 0
	for i := range relations {
		weight += relationWeight + int(relations[i].width)
		if relations[i].isView() {
			weight += viewWeight
		}
		if weight >= batchWeight || i == len(relations)-1 {
			runs = append(runs, relations[start:i+1])
			start = i + 1
			weight = 0
		}
	}
	queue := make(chan []*relation, len(runs))
	for _, run := range runs {
		queue <- run
	}
	close(queue)
	return queue
}

// readBatches adds every relation, as failed if it must. Other connections help if
// they can be had, and nothing waits for one that cannot.
func (r *reader) readBatches(ctx context.Context, t *transaction) {
	queue := batches(r.changedRelations())
	var helpers sync.WaitGroup
	joining, stopJoining := context.WithCancel(ctx)
	if extra := min(maxConnections, len(queue)/batchesPerConnection) - 1; extra > 0 {
		if snapshot := t.export(ctx); snapshot != "" {
			for range extra {
				helpers.Go(func() { r.help(ctx, joining, snapshot, queue) })
			}
		}
	}
	w := newWorker(r, t)
	w.drain(ctx, queue)
	stopJoining()
	helpers.Wait()
	for batch := range queue { // left only if every connection was lost
		if ctx.Err() == nil {
			w.readBatch(ctx, batch)
		}
	}
}

func (r *reader) help(ctx, joining context.Context, snapshot string, queue <-chan []*relation) {
	c, err := connect(joining, r.dial, r.host, r.onto)
	if err != nil {
		return
	}
	defer c.close()
	if t, err := begin(joining, c, r.begin, snapshot); err == nil {
		newWorker(r, t).drain(ctx, queue)
	}
}
