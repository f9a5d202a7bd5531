package harvest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

// repeatWithin is how closely runs must follow one another for the later to stand for the earlier.
// Those of a slower schedule are few, and people look for each.
const repeatWithin = 10 * time.Minute

// replaceLast has a run that is closing take the place of the one before, if a watch or a schedule
// started both and neither found anything new. The newest is the one kept, so whatever asks when a
// source was last looked at gets the right answer. It reports whether the run is worth an entry in
// the activity log.
func (l *ledger) replaceLast(ctx context.Context, tx *engine.Tx) (notable bool, err error) {
	run := &l.run
	finished := run.Judged || l.passes == 0
	run.Idle = l.recurring() && run.State != Stopped && finished &&
		run.Lines == run.Reminders && !run.Turnover && len(run.With) == 0
	if !run.Idle {
		return true, nil
	}
	before, err := runsBefore(ctx, tx, run.Source, run.ID, 1)
	if err != nil || len(before) == 0 || run.Started.Sub(before[0].Ended) > repeatWithin {
		return true, err
	}
	last := before[0]
	if !last.Idle || !run.endsAs(last) {
		return run.State != Succeeded || last.State != Succeeded, nil
	}
	run.Repeats, run.RepeatsSince = last.Repeats+1, cmp.Or(last.RepeatsSince, last.Started)
	return false, removeRun(ctx, tx, last.Run)
}

// removeRun removes a run with its passes and lines.
func removeRun(ctx context.Context, tx *engine.Tx, run Run) error {
	runs.Remove(tx, run.ID.Sortable())
	runsOf.Remove(tx, run.Source+"/"+run.ID.Sortable())
	for _, prefix := range []string{string(passes), string(coverages), lineChunks} {
		if err := tx.RemoveEntries(ctx, prefix+run.ID.Sortable()+"/"); err != nil {
			return err
		}
	}
	return nil
}

// recurring reports whether a watch or a schedule started the run.
func (l *ledger) recurring() bool { return l.watched || !l.run.Due.IsZero() }

// mayRepeat reports whether a run that is starting is likely to take the place of the one before.
func (l *ledger) mayRepeat() bool {
	return l.recurring() && l.previous.Idle && l.run.Started.Sub(l.previous.Ended) <= repeatWithin
}

// endsAs reports whether two runs looked at the same, and have the same to say.
func (r *storedRun) endsAs(other storedRun) bool {
	sameGap := func(a, b scope.Gap) bool { return a.Reason == b.Reason && slices.Equal(a.Place, b.Place) }
	return r.Kind == other.Kind && r.State == other.State && r.Error == other.Error && r.Actor == other.Actor &&
		r.Itinerary == other.Itinerary && r.Lines == other.Lines && slices.Equal(r.Notes, other.Notes) &&
		slices.EqualFunc(r.Unread, other.Unread, sameGap)
}
