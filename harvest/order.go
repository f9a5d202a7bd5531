package harvest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/dispatch"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/process"
	"github.com/stocktake/stocktake/scope"
)

// An order is a run that was asked for and has not come to a proper end. It is stored with
// its run, and outlives a process that dies over it.
type order struct {
	Source string            `json:"source"`
	As     catalog.Principal `json:"as"`
	Due    time.Time         `json:"due,omitzero"`
	// Kind is empty for a sync, which the source may turn into an analysis.
	Kind RunKind `json:"kind,omitempty"`

	AcceptLoss bool        `json:"accept_loss,omitempty"`
	Only       scope.Place `json:"only,omitempty"`
	Restart    bool        `json:"restart,omitempty"`
	Full       bool        `json:"full,omitempty"`
	// Passes is that of a preview, and With has the other sources of a staged job.
	Passes int      `json:"passes,omitempty"`
	With   []string `json:"with,omitempty"`

	// Run is the one that fills it now, and Previous the source's run before that.
	Run      catalog.Serial `json:"run"`
	Previous catalog.Serial `json:"previous,omitzero"`
	Deaths   int            `json:"deaths,omitempty"`
}

const (
	// orders has them by [orderName].
	orders = engine.Shelf[order]("orders/")
	// maxDeaths keeps a run that kills its process from taking every replica down in turn.
	maxDeaths = 3
)

func (o order) options() SyncOptions {
	return SyncOptions{AcceptLoss: o.AcceptLoss, Only: o.Only, Restart: o.Restart, Full: o.Full}
}

// orderName allows a source one order of a run that writes, and one of each kind that only reads.
func orderName(code string, kind RunKind) string {
	if kind.writes() {
		return code
	}
	return code + "/" + string(kind)
}

// dropOrder removes the order that a run fills, if there is one.
func dropOrder(ctx context.Context, tx *engine.Tx, run Run) error {
	name := orderName(run.Source, run.Kind)
	o, _, err := orders.Get(ctx, tx, name)
	if err == nil && o.Run == run.ID {
		orders.Remove(tx, name)
	}
	return err
}

// order records a run for a [Queue], as the actor of ctx, and returns it in the phase "queued".
// It fails as the run would if that could not start.
func (h *Harvester) order(ctx context.Context, o order) (run Run, err error) {
	o.As = h.core.Principal(ctx)
	err = h.core.Update(ctx, func(tx *engine.Tx) error {
		h.orders.Announce(ctx, tx)
		run, err = h.enqueue(ctx, tx, o)
		return err
	})
	return run, err
}

func (h *Harvester) enqueue(ctx context.Context, tx *engine.Tx, o order) (_ Run, err error) {
	r := &runner{ledger: &ledger{h: h}, options: o.options()}
	if o.Kind == "" {
		o.Kind, err = kindOfSync(ctx, tx.View, o.Source, r.options)
	}
	if err == nil {
		err = r.admit(ctx, tx, o.Source)
	}
	if err == nil && !o.Kind.writes() {
		err = h.checkUnordered(ctx, tx, orderName(o.Source, o.Kind))
	}
	if err == nil {
		r.previous, err = r.open(ctx, tx, o.Source, o.Kind)
	}
	if err != nil {
		return Run{}, err
	}
	r.run.Owner = process.ID{}
	r.run.Progress.Phase = phaseQueued
	r.run.Due = o.Due
	r.run.AcceptLoss = o.AcceptLoss
	o.Run, o.Previous = r.run.ID, r.previous.ID
	return r.run.Run, cmp.Or(orders.Put(tx, orderName(o.Source, o.Kind), o), runs.Put(tx, o.Run.Sortable(), r.run))
}

// checkUnordered fails if the order of that name has a live run.
func (h *Harvester) checkUnordered(ctx context.Context, tx *engine.Tx, name string) error {
	o, found, err := orders.Get(ctx, tx, name)
	if err != nil || !found {
		return err
	}
	stored, err := loadRun(ctx, tx, o.Run)
	if run := h.shown(stored); err == nil && run.State == Running {
		return &BusyError{Run: run}
	}
	return err
}

// due queues the runs of the schedules that are due, and a new run in place of each one whose
// process died or shut down. It records the ends of runs that the store was away for, and
// returns what is left to do. Any number of processes may call it at once: each due run is made
// once. It is for a [Queue], and checks no permission of its own.
func (h *Harvester) due(ctx context.Context) (_ dispatch.Agenda, err error) {
	if err := h.recordEnds(ctx); err != nil {
		return dispatch.Agenda{}, err
	}
	var a agenda
	err = h.core.View(ctx, func(v *engine.View) error {
		a, err = h.agenda(ctx, v)
		return err
	})
	if err != nil || len(a.due)+len(a.orphaned) == 0 {
		return a.Agenda, err
	}
	err = h.core.Update(ctx, func(tx *engine.Tx) error {
		a, err = h.agenda(ctx, tx.View)
		for i := 0; i < len(a.orphaned) && err == nil; i++ {
			err = h.reorder(ctx, tx, a.orphaned[i])
		}
		for i := 0; i < len(a.due) && err == nil; i++ {
			err = h.fire(ctx, tx, a.due[i])
		}
		if err == nil {
			a, err = h.agenda(ctx, tx.View)
		}
		return err
	})
	return a.Agenda, err
}

type agenda struct {
	dispatch.Agenda
	orphaned []order
	due      []Schedule
}

func (h *Harvester) agenda(ctx context.Context, v *engine.View) (a agenda, err error) {
	open, err := orders.All(ctx, v)
	if err != nil {
		return a, err
	}
	ordered := map[string]bool{}
	for _, o := range open {
		ordered[o.Source] = ordered[o.Source] || o.Kind != KindPreview
		run, err := loadRun(ctx, v, o.Run)
		if err != nil {
			return a, err
		}
		switch state := h.shown(run).State; {
		case run.queued():
			a.Queued = append(a.Queued, o.Run)
		case state == Stalled || state == Failed: // a run that fails in good order takes its order with it
			o.Deaths++
			fallthrough
		case state != Running:
			a.orphaned = append(a.orphaned, o)
		default:
			a.Awaited = append(a.Awaited, o.Run)
		}
	}
	all, err := schedules.All(ctx, v)
	if err != nil {
		return a, err
	}
	now := h.core.Now()
	for _, s := range all {
		if s.Next.After(now) {
			a.wakeBy(s.Next)
			continue
		}
		// It stays due until the order has ended. Its run may have died since it was looked at above, and
		// a new order would then take the place of one that was never filled.
		if ordered[s.Source] {
			continue
		}
		last, err := latestSync(ctx, v, s.Source)
		switch {
		case err != nil:
			return a, err
		case h.shown(last).State != Running:
			a.due = append(a.due, s)
			a.wakeBy(now.Add(pollInterval))
		case !last.queued():
			a.Awaited = append(a.Awaited, last.ID)
		}
	}
	return a, nil
}

func (a *agenda) wakeBy(t time.Time) {
	if a.Next.IsZero() || t.Before(a.Next) {
		a.Next = t
	}
}

func (r storedRun) queued() bool { return r.State == Running && r.Progress.Phase == phaseQueued }

// reorder gives an order a new run, which carries on from the last, unless it has lapsed.
func (h *Harvester) reorder(ctx context.Context, tx *engine.Tx, o order) error {
	orders.Remove(tx, orderName(o.Source, o.Kind))
	tx.Actor = o.As.Actor
	last, err := loadRun(ctx, tx, o.Run)
	if err == nil && last.Kind.writes() {
		last, err = latestSync(ctx, tx, o.Source)
	}
	if err != nil || last.ID != o.Run {
		return err // somebody has synced the source since
	}
	if h.shown(last).State == Stalled {
		h.logOnCommit(ctx, tx, "run stalled", "run", o.Run, "source", o.Source)
	}
	if o.Deaths >= maxDeaths {
		err = catalog.Errorf(catalog.ErrConflict, "its process died %d times", o.Deaths)
	} else {
		_, err = h.enqueue(o.As.In(ctx), tx, o)
	}
	if refused(err) || errors.Is(err, catalog.ErrConflict) {
		tx.Audit("run.abandon", o.Source, "run "+o.Run.String()+" was not carried on: "+err.Error())
		h.logOnCommit(ctx, tx, "run abandoned", "run", o.Run, "source", o.Source, "error", err.Error())
		return nil
	}
	return err
}

// work runs a queued run to its end, unless another process has taken it, and reports whether
// it did. How the run went is in the run: the error is only about taking it. If ctx ends, the
// run stops and is queued again by the next call of due.
func (h *Harvester) work(ctx context.Context, id catalog.Serial) (worked bool, err error) {
	r := &runner{ledger: &ledger{h: h}}
	var o order
	var refusal error
	err = r.start(ctx, func(tx *engine.Tx) (err error) {
		if r.run, err = loadRun(ctx, tx, id); err != nil || !r.run.queued() {
			return err
		}
		if o, worked, err = orders.Get(ctx, tx, orderName(r.run.Source, r.run.Kind)); err != nil || !worked {
			return err
		}
		if o.Previous != 0 {
			if r.previous, err = loadRun(ctx, tx, o.Previous); err != nil {
				return err
			}
		}
		// The source, and the rights of whoever asked, are those of now.
		r.options = o.options()
		refusal = r.admit(o.As.In(ctx), tx, o.Source)
		r.progress = Progress{Phase: phaseConnecting, At: tx.Now}
		r.run.Owner = process.Self()
		r.run.Heartbeat = tx.Now
		r.run.Progress = r.progress
		return runs.Put(tx, id.Sortable(), r.run)
	})
	if err != nil || !worked {
		return false, err
	}
	r.handsOver = true
	ctx, leave := r.attend(o.As.In(ctx))
	defer leave()
	err = refusal
	if err == nil {
		err = r.fill(ctx, o)
	}
	_, _ = r.close(ctx, err) // which has logged it
	return true, nil
}

func (r *runner) fill(ctx context.Context, o order) error {
	if o.Kind == KindPreview {
		_, err := r.preview(ctx, o.Passes)
		return err
	}
	if o.Kind == KindStaged {
		return r.lead(ctx, r.applyBatch(ctx), jobPlan{named: o.With})
	}
	return r.syncOrAnalyze(ctx)
}
