package harvest

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/process"
)

// A ledger is the record of one run while it goes: it holds the lease, keeps the heartbeat,
// and is the only way in which the run writes.
type ledger struct {
	h       *Harvester
	notify  func(Run)
	witness witness
	// within, if set, is the one transaction that the whole run happens in.
	within *engine.Tx
	// see, if set, is shown each line, and keep takes the packed lines in place of the store.
	see  func(catalog.Line)
	keep func(packedLines)

	// handsOver says that the run fills an order, which outlasts it if its process shuts down.
	handsOver bool
	// watched says that a watch started the run.
	watched bool
	// previous is the source's last sync before this run.
	previous storedRun

	// run is what is committed, or about to be; only the run's own goroutine has it.
	run     storedRun
	passes  int
	latest  Pass // the last that was recorded
	pending []catalog.Change
	counts  Counts // of the pass being written

	mu       sync.Mutex
	progress Progress
	reading  *catalog.Snapshot // whose assets are not in progress yet
}

// open records the start of a run. It takes the source unless the run only reads.
func (l *ledger) open(ctx context.Context, tx *engine.Tx, code string, kind RunKind) (previous storedRun, err error) {
	l.progress = Progress{Phase: phaseConnecting, At: tx.Now}
	l.run = storedRun{Owner: process.Self(), Run: Run{
		Source: code, Kind: kind, State: Running, Actor: tx.Actor, Started: tx.Now, Heartbeat: tx.Now, Progress: l.progress,
	}}
	if kind == KindPreview && l.within != nil {
		return storedRun{}, nil
	}
	l.run.ID = tx.Next("runs")
	if kind == KindAnalysis {
		if err := analyses.Put(tx, code, l.run.ID); err != nil {
			return previous, err
		}
	}
	if kind == KindPreview {
		if err := l.h.notePreview(ctx, tx, l.run.Run); err != nil {
			return previous, err
		}
	}
	if kind.writes() {
		if previous, err = latestSync(ctx, tx, code); err != nil {
			return previous, err
		}
		if err := l.h.checkIdle(ctx, tx, code); err != nil {
			return previous, err
		}
		if previous.State == Running && l.h.shown(previous).State == Stalled {
			l.run.note("run %s had stalled, and is now closed", previous.ID)
		}
		if !previous.Judged {
			// The place to carry on from must outlast a run that dies before it has one of its own.
			l.run.Itinerary = previous.Itinerary
			l.run.Settled = previous.Settled
			l.run.SettledSince = previous.SettledSince
		}
		if err := leases.Put(tx, code, l.run.ID); err != nil {
			return previous, err
		}
	}
	if err := runsOf.Put(tx, code+"/"+l.run.ID.Sortable(), l.run.ID); err != nil {
		return previous, err
	}
	return previous, runs.Put(tx, l.run.ID.Sortable(), l.run)
}

// commit runs fn in a transaction that is fenced: it fails unless this run is still the one
// running, and nobody can take over before it ends. If it fails, the ledger is as it was.
func (l *ledger) commit(ctx context.Context, fn func(*engine.Tx) error) error {
	restore := l.checkpoint()
	write := func(tx *engine.Tx) error {
		if l.within == nil {
			stored, err := loadRun(ctx, tx, l.run.ID)
			if err != nil {
				return err
			}
			if stored.State != Running {
				return ErrFenced
			}
			l.run.StoppedBy = stored.StoppedBy
		}
		l.enter(tx)
		if err := fn(tx); err != nil {
			return err
		}
		// What is left is for the linking stage, not for the catalogue's own resolver.
		if err := tx.Postpone(); err != nil {
			return err
		}
		l.run.Heartbeat, l.run.Progress = l.h.core.Now(), l.snapshot()
		return runs.Put(tx, l.run.ID.Sortable(), l.run)
	}
	var err error
	if l.within != nil {
		err = write(l.within)
	} else {
		err = l.h.core.Update(writingFor(ctx, l.run.ID), write)
	}
	if err != nil {
		restore()
	}
	return err
}

func writingFor(ctx context.Context, run catalog.Serial) context.Context {
	return engine.WithPurpose(ctx, "run "+run.String())
}

// commitDraft is commit with fn called before the turn is taken. If others have changed what it
// read by then, it is called again within the turn.
func (l *ledger) commitDraft(ctx context.Context, fn func(*engine.Tx) error) error {
	if l.within != nil {
		return l.commit(ctx, fn)
	}
	restore := l.checkpoint()
	draft, err := l.h.core.Draft(ctx, func(tx *engine.Tx) error {
		l.enter(tx)
		return fn(tx)
	})
	if err == nil {
		err = l.commit(ctx, func(tx *engine.Tx) error {
			if err := tx.Adopt(ctx, draft); !errors.Is(err, engine.ErrOutdated) {
				return err
			}
			stoppedBy := l.run.StoppedBy
			restore()
			l.run.StoppedBy = stoppedBy
			return fn(tx)
		})
	}
	if err != nil {
		restore()
	}
	return err
}

// checkpoint returns the way back to the ledger as it is between two commits.
func (l *ledger) checkpoint() (restore func()) {
	run, passes, latest := l.run, l.passes, l.latest
	return func() { l.run, l.passes, l.latest, l.pending, l.counts = run, passes, latest, nil, Counts{} }
}

// enter makes the changes of a transaction those of the run.
func (l *ledger) enter(tx *engine.Tx) {
	tx.Source, tx.Run = l.run.Source, l.run.ID
	tx.Observe = func(line catalog.Line) { l.addLine(tx, line) }
}

// look reads the catalogue as the run has left it so far.
func (l *ledger) look(ctx context.Context, fn func(*engine.View) error) error {
	if l.within != nil {
		return fn(l.within.View)
	}
	return l.h.core.View(ctx, fn)
}

func (l *ledger) addLine(tx *engine.Tx, line catalog.Line) {
	if line.Cause != nil {
		return
	}
	l.counts.count(line)
	if l.see != nil {
		l.see(line)
	}
	l.pending = append(l.pending, catalog.Change{Line: line})
	if len(l.pending) == linesPerChunk {
		l.flushLines(tx)
	}
}

func (l *ledger) flushLines(tx *engine.Tx) {
	if len(l.pending) == 0 {
		return
	}
	chunk := packLines(l.run.Lines, l.pending)
	if l.keep != nil {
		l.keep(chunk)
	} else {
		chunk.put(tx, l.run.ID)
	}
	l.run.Lines += len(l.pending)
	l.pending = l.pending[:0]
}

// pass records what fn does as one pass or, if pass has its number, as more of the last.
func (l *ledger) pass(tx *engine.Tx, pass Pass, fn func() error) error {
	if pass.Number == 0 {
		pass.Number, pass.Offset = l.passes+1, l.run.Lines
	} else {
		pass = l.latest
	}
	if err := fn(); err != nil {
		return err
	}
	l.flushLines(tx)
	pass.Ended, pass.Lines, pass.Counts = l.h.core.Now(), l.run.Lines-pass.Offset, pass.plus(l.counts)
	l.passes, l.latest = pass.Number, pass
	l.run.Counts, l.counts = l.run.plus(l.counts), Counts{}
	tx.OnCommit(func() { l.witness.pass(pass) })
	return passes.Put(tx, passKey(l.run.ID, pass.Number), pass)
}

// close records how the run ended, given the error that ended it, and returns the error for
// the caller. ctx is the one that attend gave.
func (l *ledger) close(ctx context.Context, cause error) (Run, error) {
	defer l.onceCommitted(func() { l.witness.end(l.run.Run) })
	if cause != nil && ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	stopped := cause != nil && errors.Is(ctx.Err(), context.Canceled) && !errors.Is(cause, ErrFenced)
	attended := ctx
	ctx = context.WithoutCancel(ctx)
	record := func(tx *engine.Tx) error {
		r := &l.run
		r.Ended, r.Owner = l.h.core.Now(), process.ID{}
		handedOver := l.handsOver && stopped && r.StoppedBy == ""
		if l.handsOver && !handedOver {
			if err := dropOrder(ctx, tx, r.Run); err != nil {
				return err
			}
		}
		switch progress := l.snapshot(); {
		case handedOver:
			r.State = Stopped
			r.note("its process shut down after %d of %d passes, and another run will carry on", progress.Done, progress.Total)
		case stopped:
			r.State = Stopped
			if r.StoppedBy == "" {
				r.StoppedBy = tx.Actor
			}
			r.note("stopped by %s after %d of %d passes", r.StoppedBy, progress.Done, progress.Total)
		case cause != nil:
			r.State, r.Error = Failed, cause.Error()
		case len(r.Unread) > 0:
			r.State, r.StoppedBy = Partial, ""
		default:
			r.State, r.StoppedBy = Succeeded, ""
		}
		l.advance(func(p *Progress) { p.Phase, p.Container = phaseDone, "" })
		notable, err := l.replaceLast(ctx, tx)
		if notable {
			tx.Audit("run."+string(r.Kind), r.Source, fmt.Sprintf("run %s %s", r.ID, r.State))
		}
		return err
	}
	err := l.insist(ctx, func() bool { return attended.Err() != nil }, record)
	switch {
	case errors.Is(err, ErrFenced):
		l.run.State = Stalled
		return l.run.Run, ErrFenced
	case err != nil:
		l.run.State = Failed
		if cause == nil || stopped {
			cause = err
		}
		l.run.Error = cause.Error()
		if l.within == nil {
			l.leaveUnrecorded(cause)
		}
	case stopped:
		cause = ErrStopped
	}
	return l.run.Run, cause
}
