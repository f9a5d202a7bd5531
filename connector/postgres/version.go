package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stocktake/stocktake/connector/internal/querylog"
	"github.com/stocktake/stocktake/scope"
)

// rowStamp is a hash of the transaction that wrote a row. Every change to a catalog removes a row or
// writes one in a transaction that no earlier reading saw, so the sum over some rows is their version.
// Two ages give the xmin as a number at half the cost of going by text. Rows from initdb have no age,
// and count as one each.
const rowStamp = `coalesce(hashint8(nullif(age(xmin), 2147483647)::int8 - (SELECT age('3'::xid))), 1)`

func stampOf(rows string) string { return `(SELECT sum(` + rowStamp + `) FROM ` + rows + `)` }

func joinStamps(stamps ...string) string { return `ROW(` + strings.Join(stamps, ", ") + `)::text` }

// usedRowTypes selects the relations whose row type something uses, and whose columns can so show in any view.
const usedRowTypes = `ARRAY(
	SELECT DISTINCT e.typrelid FROM pg_type t JOIN pg_type e ON e.oid IN (t.oid, t.typelem)
	WHERE e.typrelid <> 0 AND t.oid = ANY(ARRAY(
		SELECT DISTINCT refobjid FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND deptype = 'n')))`

// sharedVersion stands for all that can show in the text of any relation, other relations apart.
func sharedVersion() string {
	return joinStamps(
		// A restore or a crash can make the server give out transaction ids again. It also ends one of these.
		`pg_postmaster_start_time()`, `(SELECT stats_reset FROM pg_stat_archiver)`,
		`(SELECT oid FROM pg_database WHERE datname = current_database())`,
		stampOf(`pg_namespace WHERE nspname !~ '^pg_(toast_)?temp_'`),
		stampOf(`pg_type WHERE typtype <> 'c' AND typinput <> 'array_in'::regproc`),
		stampOf(`pg_class WHERE oid = ANY(`+usedRowTypes+`)`), stampOf(`pg_attribute WHERE attrelid = ANY(`+usedRowTypes+`)`),
		stampOf(`pg_proc`), stampOf(`pg_depend WHERE classid = 'pg_proc'::regclass`),
		stampOf(`pg_enum`), stampOf(`pg_operator`), stampOf(`pg_cast`), stampOf(`pg_collation`),
		stampOf(`pg_ts_config`), stampOf(`pg_ts_dict`), stampOf(`pg_opclass`), stampOf(`pg_am`),
		stampOf(`pg_constraint WHERE conrelid = 0`), // those of domains
	)
}

// restVersion stands for everything else that is read.
func restVersion() string {
	stamps := []string{
		// These change in place, with no new xmin.
		`(SELECT sum(hashfloat4extended(reltuples, oid::int8 * 2 + (relpages = 0)::int))
		  FROM pg_class WHERE relkind IN ` + cataloguedKinds + `)`,
		`(SELECT count(*) FROM pg_index WHERE NOT indisvalid)`,
		// Only a superuser may see the rows of the roles.
		`(SELECT sum(hashnameextended(rolname, oid::int8)) FROM pg_roles)`,
		`(SELECT reset_val FROM pg_settings WHERE name = 'search_path')`,
	}
	for rows := range strings.FieldsSeq(`pg_class pg_attribute pg_attrdef pg_description pg_index pg_constraint pg_inherits
		pg_rewrite pg_trigger pg_language pg_foreign_table pg_foreign_server pg_foreign_data_wrapper`) {
		stamps = append(stamps, stampOf(rows))
	}
	return joinStamps(stamps...)
}

// readChanged reads what is not as the last reading found it.
func (r *reader) readChanged(ctx context.Context, t *transaction) error {
	// A log of queries changes with no trace in the catalogs.
	if !r.into.Versioned() || r.config.Brings(querylog.Option) || r.config.Settings[querylog.SettingFile] != "" {
		return r.read(ctx, t)
	}
	var version string
	err := t.query(ctx, `SELECT `+sharedVersion()+`, `+restVersion(), func(row row) {
		r.shared, version = row.raw(0), row.raw(0)+row.raw(1)
	})
	if err != nil {
		r.shared, version = "", "" // with no proof, all is read
	}
	place := scope.Place{r.database}
	if r.into.Recall(place, version) {
		return nil
	}
	if err = r.read(ctx, t); err == nil && !t.faulted {
		r.into.Keep(place, version)
	}
	return err
}

// stampsByRelation gives the version of the rows that describe each relation and its indexes, and the
// relations that those name. It leaves out partitions, which are known by the name of their root.
const stampsByRelation = `
	SELECT coalesce(indrelid, id), sum(stamp)::int8, 0::oid FROM (
		SELECT oid, ` + rowStamp + `, relkind NOT IN ('i', 'I', 't') AND NOT relispartition FROM pg_class
		UNION ALL SELECT attrelid, sum(` + rowStamp + `), false FROM pg_attribute WHERE attnum > 0 GROUP BY 1
		UNION ALL SELECT adrelid, ` + rowStamp + `, false FROM pg_attrdef
		UNION ALL SELECT objoid, ` + rowStamp + `, false FROM pg_description WHERE classoid = 'pg_class'::regclass
		UNION ALL SELECT indrelid, ` + rowStamp + ` # indisvalid::int, false FROM pg_index
		UNION ALL SELECT conrelid, ` + rowStamp + `, false FROM pg_constraint
		UNION ALL SELECT ev_class, ` + rowStamp + `, false FROM pg_rewrite
	) rows (id, stamp, wanted) LEFT JOIN pg_index ON indexrelid = id GROUP BY 1 HAVING bool_or(wanted)
	UNION ALL SELECT DISTINCT owner, 0, refobjid FROM pg_depend JOIN (
		SELECT tableoid, oid, conrelid FROM pg_constraint WHERE conparentid = 0
		UNION ALL SELECT tableoid, oid, ev_class FROM pg_rewrite
		UNION ALL SELECT tableoid, oid, adrelid FROM pg_attrdef
		UNION ALL SELECT 'pg_class'::regclass, indexrelid, indrelid FROM pg_index
	) parts (class, id, owner) ON classid = class AND objid = id
	WHERE refclassid = 'pg_class'::regclass AND deptype = 'n' AND refobjid <> owner`

// changedRelations recalls the relations that are as they were, and returns the rest with their versions.
func (r *reader) changedRelations(ctx context.Context, t *transaction) []relation {
	if r.shared == "" {
		return r.relations
	}
	stamps, named := make(map[oid]int64, len(r.relations)), map[oid][]oid{}
	err := t.query(ctx, stampsByRelation, func(row row) {
		if id, other := row.oid(0), row.oid(2); other != 0 {
			named[id] = append(named[id], other)
		} else {
			stamps[id] = row.int(1)
		}
	})
	if err != nil {
		return r.relations
	}
	var changed []relation
	for _, rel := range r.relations {
		if r.standsAlone(&rel) {
			rel.version = r.versionOf(&rel, stamps, named[rel.id])
		}
		if !r.into.Recall(r.place(&rel), rel.version) {
			changed = append(changed, rel)
		}
	}
	return changed
}

// standsAlone reports whether a relation is described by no more than its own rows and those of
// the relations that it names. The body of a routine may name any.
func (r *reader) standsAlone(rel *relation) bool {
	if _, calls := r.throughCalls[rel.id]; calls || rel.isView() && r.callersUnknown {
		return false
	}
	return rel.kind == relkindTable || rel.isView()
}

// versionOf is empty for a relation that names one with no stamp.
func (r *reader) versionOf(rel *relation, stamps map[oid]int64, named []oid) string {
	version := fmt.Appendf(nil, "%s %d %d %s", r.shared, rel.id, rel.rows, rel.owner)
	slices.Sort(named)
	for _, id := range append(named, rel.id) {
		stamp, ok := stamps[id]
		if !ok {
			return ""
		}
		version = strconv.AppendInt(append(version, 0), stamp, 36)
	}
	return string(version)
}
