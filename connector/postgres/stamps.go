package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stocktake/stocktake/internal/wire"
)

// rowStamp is a hash of the transaction that wrote a row. Every change to a catalog removes a row or
// writes one in a transaction that no earlier reading saw, so the sum over some rows is their version.
// Two ages give the xmin as a number at half the cost of going by text. Rows from initdb have no age,
// and count as one each.
const rowStamp = `coalesce(hashint8(nullif(age(xmin), 2147483647)::int8 - (SELECT age('3'::xid))), 1)`

// A relationCatalog has rows that each describe one relation.
type relationCatalog struct {
	name, relation, stamp string
	// wanted is true of some row of each relation whose stamp is kept.
	wanted string
}

func relationCatalogs() []relationCatalog {
	// A partition is known by the name of its root, so what names one is always read.
	const ordinary = `NOT relispartition AND relnamespace <> 'pg_toast'::regnamespace`
	return []relationCatalog{
		{"pg_class", "oid", rowStamp, ordinary},
		{"pg_attribute", "attrelid", rowStamp, "false"},
		{"pg_attrdef", "adrelid", rowStamp, "false"},
		{"pg_description", "objoid", rowStamp, "false"},
		{"pg_index", "indrelid", rowStamp + " # indisvalid::int", "false"}, // which can change in place
		{"pg_constraint", "conrelid", rowStamp, "false"},
		{"pg_rewrite", "ev_class", rowStamp, "false"},
	}
}

// overCatalogs joins one query for each relationCatalog.
func overCatalogs(query func(relationCatalog) string) string {
	var queries []string
	for _, c := range relationCatalogs() {
		queries = append(queries, query(c))
	}
	return strings.Join(queries, " UNION ALL ")
}

// A tally is what one scan of the relations' catalogs tells.
type tally struct {
	// total is the sum of the stamps of all rows.
	total int64
	// horizon is the oldest transaction that the snapshot may not see.
	horizon uint32
	// touched has the relations with a row from beyond the horizon of the last reading.
	touched []oid
}

// takeTally is given the memo of the last reading, if there was one.
func takeTally(ctx context.Context, t *transaction, memo []byte) (sum tally, err error) {
	recent := "false"
	if len(memo) > 0 { // as unsigned numbers, since the age of a frozen row may have wrapped
		recent = fmt.Sprintf(`age(xmin)::oid <= (SELECT age('%d'::xid)::oid)`, binary.BigEndian.Uint32(memo))
	}
	query := `SELECT *, txid_snapshot_xmin(txid_current_snapshot()) FROM (` + overCatalogs(func(c relationCatalog) string {
		return fmt.Sprintf(`SELECT sum(%s), array_agg(DISTINCT %s) FILTER (WHERE %s) FROM %s`,
			c.stamp, c.relation, recent, c.name)
	}) + `) sums`
	err = t.query(ctx, query, func(row row) {
		sum.total, sum.horizon = sum.total+row.int(0), uint32(row.int(2))
		for _, text := range row.texts(1) {
			id, _ := strconv.ParseUint(text, 10, 32) // the server wrote it
			sum.touched = append(sum.touched, oid(id))
		}
	})
	slices.Sort(sum.touched)
	sum.touched = slices.Compact(sum.touched)
	return sum, err
}

// A stamp is the version of the rows of one relation.
type stamp struct {
	sum int64
	// named has its indexes, and the relations whose names can show in its text.
	named []oid
}

type stamps map[oid]stamp

// currentStamps returns those of all relations. Summing by relation costs the server several times
// what a tally does, so it first asks only about those that were touched. If their changes add up to
// the change in the total, the rest are as the memo has them. A drop leaves no row, and does not add up.
func currentStamps(ctx context.Context, t *transaction, memo []byte, now tally) (stamps, error) {
	const roomToTouch = 100
	if known, total := unpackStamps(memo); len(known) > 0 && len(now.touched) < roomToTouch+len(known)/8 {
		for _, id := range now.touched {
			total -= known[id].sum
			delete(known, id)
		}
		added, err := known.read(ctx, t, " = ANY("+oidArray(now.touched)+")")
		if err != nil || total+added == now.total {
			return known, err
		}
	}
	all := stamps{}
	_, err := all.read(ctx, t, " IS NOT NULL")
	return all, err
}

// read adds the stamps of the relations whose oids meet a condition, and returns the sum over their rows.
func (s stamps) read(ctx context.Context, t *transaction, condition string) (total int64, err error) {
	query := `SELECT id, sum(stamp)::int8, bool_or(wanted) FROM (` + overCatalogs(func(c relationCatalog) string {
		return fmt.Sprintf(`SELECT %s, %s, %s FROM %s WHERE %[1]s%[5]s`, c.relation, c.stamp, c.wanted, c.name, condition)
	}) + `) rows (id, stamp, wanted) GROUP BY id`
	err = t.query(ctx, query, func(row row) {
		total += row.int(1)
		if row.bool(2) {
			s[row.oid(0)] = stamp{sum: row.int(1)}
		}
	})
	if err != nil {
		return 0, err
	}
	// A key that has a parent is the server's copy of it for a partition.
	return total, t.query(ctx, fmt.Sprintf(`
		SELECT indrelid, indexrelid FROM pg_index WHERE indrelid%[1]s
		UNION SELECT owner, refobjid FROM pg_depend JOIN (
			SELECT tableoid, oid, conrelid FROM pg_constraint WHERE conrelid%[1]s AND conparentid = 0
			UNION ALL SELECT tableoid, oid, ev_class FROM pg_rewrite WHERE ev_class%[1]s
			UNION ALL SELECT tableoid, oid, adrelid FROM pg_attrdef WHERE adrelid%[1]s
			UNION ALL SELECT 'pg_class'::regclass, indexrelid, indrelid FROM pg_index WHERE indrelid%[1]s
		) parts (class, id, owner) ON classid = class AND objid = id
		WHERE refclassid = 'pg_class'::regclass AND deptype = 'n' AND refobjid <> owner
		ORDER BY 1, 2`, condition),
		func(row row) {
			if owner, ok := s[row.oid(0)]; ok {
				s[row.oid(0)] = stamp{sum: owner.sum, named: append(owner.named, row.oid(1))}
			}
		})
}

// pack returns the memo for the next reading. The horizon comes first, since most need no more.
func (s stamps) pack(now tally) []byte {
	return append(binary.BigEndian.AppendUint32(nil, now.horizon), wire.Pack(func(w *wire.Writer) {
		w.Uint(uint64(now.total))
		w.Int(len(s))
		for id, stamp := range s {
			w.Uint(uint64(id))
			w.Uint(uint64(stamp.sum))
			wire.WriteList(w, stamp.named, func(id *oid, w *wire.Writer) { w.Uint(uint64(*id)) })
		}
	})...)
}

func unpackStamps(memo []byte) (known stamps, total int64) {
	if len(memo) == 0 {
		return nil, 0
	}
	_ = wire.Unpack(memo[4:], func(r *wire.Reader) { // pack wrote it, in this same build
		total = int64(r.Uint())
		count := r.Len()
		known = make(stamps, count)
		for range count {
			id, sum := oid(r.Uint()), int64(r.Uint())
			known[id] = stamp{sum, wire.ReadList(r, func(id *oid, r *wire.Reader) { *id = oid(r.Uint()) })}
		}
	})
	return known, total
}
