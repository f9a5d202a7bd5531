package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/connector/internal/querylog"
	"github.com/stocktake/stocktake/scope"
)

func stampOf(rows string) string { return `(SELECT sum(` + rowStamp + `) FROM ` + rows + `)` }

func joinStamps(stamps ...string) string { return `ROW(` + strings.Join(stamps, ", ") + `)::text` }

// usedRowTypes selects the relations whose row type something uses, and whose columns can so show in any view.
const usedRowTypes = `
	SELECT DISTINCT e.typrelid FROM pg_type t JOIN pg_type e ON e.oid IN (t.oid, t.typelem)
	WHERE e.typrelid <> 0 AND t.oid = ANY(ARRAY(
		SELECT DISTINCT refobjid FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND deptype = 'n'))`

// sharedVersion stands for all that can show in the text of any relation, other relations apart.
func sharedVersion() string {
	return joinStamps(
		// A restore or a crash can make the server give out transaction ids again. It also ends one of these.
		`pg_postmaster_start_time()`, `(SELECT stats_reset FROM pg_stat_archiver)`,
		`(SELECT oid FROM pg_database WHERE datname = current_database())`,
		stampOf(`pg_namespace WHERE nspname !~ '^pg_(toast_)?temp_'`),
		stampOf(`pg_type WHERE typtype <> 'c' AND typinput <> 'array_in'::regproc`),
		`(SELECT `+joinStamps(stampOf(`pg_class WHERE oid = ANY(used)`), stampOf(`pg_attribute WHERE attrelid = ANY(used)`))+`
		  FROM (SELECT ARRAY(`+usedRowTypes+`) OFFSET 0) types (used))`,
		// Older servers make an index valid in place, with no new xmin.
		`(SELECT sum(hashoid(indexrelid)) FROM pg_index WHERE NOT indisvalid)`,
		stampOf(`pg_proc`), stampOf(`pg_depend WHERE classid = 'pg_proc'::regclass`),
		stampOf(`pg_enum`), stampOf(`pg_operator`), stampOf(`pg_cast`), stampOf(`pg_collation`),
		stampOf(`pg_ts_config`), stampOf(`pg_ts_dict`), stampOf(`pg_opclass`), stampOf(`pg_am`),
		stampOf(`pg_constraint WHERE conrelid = 0`), // those of domains
	)
}

// restVersion stands for everything else that is read, but for the catalogs of the survey.
func restVersion() string {
	stamps := []string{
		// It changes in place, with no new xmin.
		`(SELECT sum(hashfloat4extended(reltuples, oid::int8 * 2 + (relpages = 0)::int))
		  FROM pg_class WHERE relkind IN ` + cataloguedKinds + `)`,
		// Only a superuser may see the rows of the roles.
		`(SELECT sum(hashnameextended(rolname, oid::int8)) FROM pg_roles)`,
		`(SELECT reset_val FROM pg_settings WHERE name = 'search_path')`,
	}
	for rows := range strings.FieldsSeq(`pg_inherits pg_trigger pg_language
		pg_foreign_table pg_foreign_server pg_foreign_data_wrapper`) {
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
	version := r.takeVersion(ctx, t)
	place := scope.Place{r.database}
	if r.into.Recall(place, version) {
		return nil
	}
	err := r.read(ctx, t)
	if err == nil && !t.faulted {
		r.into.Keep(place, version)
	}
	return err
}

// takeVersion returns that of the database, or "" if the server would not give proof.
func (r *reader) takeVersion(ctx context.Context, t *transaction) string {
	var rest string
	now := new(survey)
	query := `SELECT ` + sharedVersion() + `, ` + restVersion() + `, txid_snapshot_xmin(txid_current_snapshot())`
	err := t.query(ctx, query, func(row row) {
		now.shared, rest, now.horizon = xxh3.HashString(row.raw(0)), row.raw(1), row.int(2)
	})
	if err != nil || now.complete(ctx, t, unpackSurvey(r.into.Memo())) != nil {
		return ""
	}
	r.survey = now
	return fmt.Sprint(now.shared, rest, now.total)
}

// changedRelations recalls the relations that are as they were, and returns the rest with their versions.
func (r *reader) changedRelations() (changed []*relation) {
	var known stamps
	if r.survey != nil {
		r.into.KeepMemo(r.survey.pack())
		known = r.survey.byRelation()
	}
	for i := range r.relations {
		rel := &r.relations[i]
		if r.survey != nil && r.standsAlone(rel) {
			rel.version = r.versionOf(rel, known)
		}
		if r.survey == nil || !r.into.Recall(r.place(rel), rel.version) {
			changed = append(changed, rel)
		}
	}
	r.survey = nil // it is large, and has served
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
func (r *reader) versionOf(rel *relation, known stamps) string {
	version := append(binary.BigEndian.AppendUint64(make([]byte, 0, 128), r.survey.shared), rel.owner...)
	version = binary.AppendVarint(append(version, 0), rel.rows)
	for _, id := range append([]oid{rel.id}, known[rel.id].named...) {
		stamp, ok := known[id]
		if !ok {
			return ""
		}
		version = binary.AppendVarint(binary.AppendUvarint(version, uint64(id)), stamp.sum)
	}
	return string(version)
}
