package harvest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
)

var (
	// ErrStopped is returned with a run that was stopped, by request or by its context.
	ErrStopped = errors.New("the run was stopped")
	// ErrFenced is returned with a run that was silent for so long that another took over.
	// It can write nothing more.
	ErrFenced = errors.New("the run was taken for stalled, and another has taken over")
)

// A BusyError reports that a source has a run going. It is a [catalog.ErrConflict].
type BusyError struct{ Run Run }

func (e *BusyError) Error() string {
	return fmt.Sprintf("source %s is busy with run %s, which %s started at %s: wait for it, or stop it",
		e.Run.Source, e.Run.ID, e.Run.Actor, e.Run.Started.Format(time.RFC3339))
}

// Unwrap returns [catalog.ErrConflict].
func (e *BusyError) Unwrap() error { return catalog.ErrConflict }

// leases holds the id of the latest run of each source that writes to the catalogue. The
// source is taken for as long as that run is running.
const leases = engine.Shelf[catalog.Serial]("leases/")

// latestSync returns the run that holds, or last held, the lease on a source.
func latestSync(ctx context.Context, from store.EntryReader, code string) (storedRun, error) {
	id, found, err := leases.Get(ctx, from, code)
	if err != nil || !found {
		return storedRun{}, err
	}
	return loadRun(ctx, from, id)
}

// checkIdle fails if a source has a live run, and closes one that has stalled.
func (h *Harvester) checkIdle(ctx context.Context, tx *engine.Tx, code string) error {
	run, err := latestSync(ctx, tx, code)
	if err != nil || run.State != Running {
		return err
	}
	run.Run = h.shown(run)
	if run.State == Running {
		return &BusyError{Run: run.Run}
	}
	if run.State != Failed {
		run.note("it never finished, and was closed on %s", tx.Now.Format(time.RFC3339))
	}
	return runs.Put(tx, run.ID.Sortable(), run)
}
