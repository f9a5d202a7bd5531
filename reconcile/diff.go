package reconcile

import (
	"maps"
	"slices"

	"github.com/stocktake/stocktake/internal/plan"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

// Diff returns how the assets of a system changed between two snapshots, by the rules
// of a sync: something is missing only where the second snapshot looked. Keys start
// with system. It leaves out links, which need resolving; harvest.Diff has them too.
// A container that holds items need not have been added.
func Diff(system string, before, after *catalog.Snapshot) []catalog.Line {
	before, after = before.WithContainers(after), after.WithContainers(before)
	records := engine.Loaded{}
	next := int64(0)
	pass := plan.Input{System: system, Source: system, Snapshot: before, Archive: bare(records), NewID: func() catalog.ID {
		next++
		return catalog.RecordID(next)
	}}
	apply(records, pass)
	pass.Snapshot = after
	lines, outcome := apply(records, pass)

	judge := plan.Judge{Source: system}
	var missing []catalog.Line
	for _, finding := range outcome.Findings {
		rec := records[finding.Record()]
		missing = append(missing, judge.Rule(rec, keyIn(records, rec), finding).Lines...)
	}
	return append(lines, slices.DeleteFunc(engine.ByCause(missing), func(l catalog.Line) bool { return l.Cause != nil })...)
}

func apply(records engine.Loaded, pass plan.Input) (lines []catalog.Line, outcome plan.Outcome) {
	stored := plan.NewStored(&pass)
	for _, id := range slices.Sorted(maps.Keys(records)) {
		stored.Add(records[id])
	}
	work := plan.Match(stored)
	for work.More() {
		effect := work.Next(records)
		for _, rec := range effect.Records {
			records[rec.ID] = rec
		}
		lines = append(lines, effect.Lines...)
	}
	return lines, work.Outcome()
}

func keyIn(records engine.Loaded, rec *catalog.Record) catalog.Key {
	if rec.Parent == 0 {
		return catalog.Key{rec.Name}
	}
	return keyIn(records, records[rec.Parent]).Child(rec.Name)
}

// bare is the archive of records on which nobody has worked, and that have no past.
type bare engine.Loaded

func (b bare) Load([]catalog.ID) engine.Loaded      { return engine.Loaded(b) }
func (bare) Inside(catalog.ID) []*catalog.Record    { return nil }
func (bare) Drawn([]catalog.ID) map[catalog.ID]bool { return nil }
func (bare) Turnovers() []plan.Turnover             { return nil }
