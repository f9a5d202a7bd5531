package openlineage

import (
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/wire"
)

// The entries of the store. Datasets belong to no one source: all producers name them alike.
const (
	allEntries     = "openlineage/"
	jobEntries     = allEntries + "jobs/"     // source/job
	runEntries     = allEntries + "runs/"     // source/job/run
	datasetEntries = allEntries + "datasets/" // dataset
	journalEntries = allEntries + "journal/"  // turn
)

func jobKey(source string, job Name) string     { return jobEntries + source + "/" + job.id() }
func runsPrefix(source string, job Name) string { return runEntries + source + "/" + job.id() + "/" }
func datasetKey(name Name) string               { return datasetEntries + name.id() }

// A stored value is a run, a job, a dataset or a page of the journal.
type stored interface {
	pack(*wire.Writer)
	unpack(*wire.Reader)
}

func pack(value stored) []byte { return wire.Pack(value.pack) }

func unpack(entry catalog.Entry, into stored) error {
	return damaged(entry.Key, wire.Unpack(entry.Value, into.unpack))
}

func damaged(key string, err error) error {
	if err != nil {
		return fmt.Errorf("entry %s is damaged: %w", key, err)
	}
	return nil
}

func (n *Name) pack(w *wire.Writer) {
	w.String(n.Namespace)
	w.String(n.Name)
}

func (n *Name) unpack(r *wire.Reader) { n.Namespace, n.Name = r.String(), r.String() }

func (f *facet) pack(w *wire.Writer) {
	w.String(f.name)
	w.Time(f.at)
	w.String(f.json)
}

func (f *facet) unpack(r *wire.Reader) { f.name, f.at, f.json = r.String(), r.Time(), r.String() }

func (f *fact) pack(w *wire.Writer) {
	w.Int(int(f.kind))
	f.from.pack(w)
	f.to.pack(w)
	w.String(f.fromColumn)
	w.String(f.toColumn)
}

func (f *fact) unpack(r *wire.Reader) {
	f.kind = factKind(r.Int())
	f.from.unpack(r)
	f.to.unpack(r)
	f.fromColumn, f.toColumn = r.String(), r.String()
}

// packCopies writes, as an extra of what holds the facts, which of them are copies.
func (f facts) packCopies(w *wire.Writer, number int) {
	wire.WriteExtraBits(w, number, f, func(one *fact) bool { return one.isCopy })
}

func unpackFacts(r *wire.Reader, copies wire.Bits) facts {
	return wire.ReadList(r, func(f *fact, r *wire.Reader) {
		f.unpack(r)
		f.isCopy = copies.Next()
	})
}

func (u *use) pack(w *wire.Writer) {
	u.dataset.pack(w)
	w.Bool(u.output)
	wire.WriteList(w, u.facets, (*facet).pack)
}

func (u *use) unpack(r *wire.Reader) {
	u.dataset.unpack(r)
	u.output, u.facets = r.Bool(), wire.ReadList(r, (*facet).unpack)
}

func (r *run) pack(w *wire.Writer) {
	r.facts.packCopies(w, 1)
	w.EndExtras(r.unknown)
	w.String(r.id)
	w.Bool(r.declared)
	w.String(string(r.state))
	w.Time(r.first)
	w.Time(r.last)
	w.Time(r.clock)
	w.Time(r.started)
	w.Time(r.ended)
	w.String(r.producer)
	wire.WriteList(w, r.facets, (*facet).pack)
	wire.WriteList(w, r.facts, (*fact).pack)
	wire.WriteList(w, r.uses, (*use).pack)
}

func (r *run) unpack(from *wire.Reader) {
	copies := from.ExtraBits(1)
	r.unknown = from.EndExtras()
	r.id, r.declared, r.state = from.String(), from.Bool(), State(from.String())
	r.first, r.last, r.clock, r.started, r.ended = from.Time(), from.Time(), from.Time(), from.Time(), from.Time()
	r.producer, r.facets = from.String(), wire.ReadList(from, (*facet).unpack)
	r.facts, r.uses = unpackFacts(from, copies), wire.ReadList(from, (*use).unpack)
}

func (j *job) pack(w *wire.Writer) {
	j.base.packCopies(w, 1)
	j.added.packCopies(w, 2)
	w.EndExtras(j.unknown)
	j.name.pack(w)
	w.Uint(uint64(j.asset))
	w.String(j.system)
	wire.WriteList(w, j.facets, (*facet).pack)
	w.String(j.baseRun)
	w.Time(j.baseClock)
	wire.WriteList(w, j.base, (*fact).pack)
	wire.WriteList(w, j.added, (*fact).pack)
	for _, at := range j.addedAt {
		w.Time(at)
	}
	w.String(j.latestRun)
	w.Time(j.latest)
}

func (j *job) unpack(r *wire.Reader) {
	baseCopies, addedCopies := r.ExtraBits(1), r.ExtraBits(2)
	j.unknown = r.EndExtras()
	j.name.unpack(r)
	j.asset, j.system, j.facets = catalog.ID(r.Uint()), r.String(), wire.ReadList(r, (*facet).unpack)
	j.baseRun, j.baseClock = r.String(), r.Time()
	j.base, j.added = unpackFacts(r, baseCopies), unpackFacts(r, addedCopies)
	for range j.added {
		j.addedAt = append(j.addedAt, r.Time())
	}
	j.latestRun, j.latest = r.String(), r.Time()
}

func (d *dataset) pack(w *wire.Writer) {
	w.EndExtras(d.unknown)
	d.name.pack(w)
	wire.WriteList(w, d.facets, (*facet).pack)
	d.parent.pack(w)
	w.Bool(d.joined)
	wire.WriteList(w, d.pooled, (*facet).pack)
	wire.WriteList(w, d.tables, (*Name).pack)
}

func (d *dataset) unpack(r *wire.Reader) {
	d.unknown = r.EndExtras()
	d.name.unpack(r)
	d.facets = wire.ReadList(r, (*facet).unpack)
	d.parent.unpack(r)
	d.joined, d.pooled, d.tables = r.Bool(), wire.ReadList(r, (*facet).unpack), wire.ReadList(r, (*Name).unpack)
}
