package dispatch

import (
	"context"
	"sync"
	"time"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
)

// An Agenda is what one catalogue has to do.
type Agenda struct {
	// Queued are the runs that wait for a process.
	Queued []model.Serial
	// Awaited are the runs under way whose end, or death, leaves something to do.
	Awaited []model.Serial
	// Next is when a schedule is next due, by the catalogue's clock. It is zero if none is.
	Next time.Time
}

// Orders are the syncs that one catalogue was asked to run in the background.
type Orders struct {
	Core *engine.Core
	// Due queues what is due, and returns what there is to do then.
	Due func(ctx context.Context) (Agenda, error)
	// Work runs a queued run to its end, unless another process has taken it.
	Work func(ctx context.Context, run model.Serial) (worked bool, err error)

	sleepers sync.Map // the alarm of each call of Serve
	working  sync.Map // the id of each run that this process has in hand
}

// An alarm wakes one goroutine, at once or when it next sleeps.
type alarm chan struct{}

func newAlarm() alarm { return make(alarm, 1) }

func (a alarm) ring() {
	select {
	case a <- struct{}{}:
	default:
	}
}

// Wake has the workers of this process look at the catalogue.
func (o *Orders) Wake() {
	for sleeper := range o.sleepers.Range {
		sleeper.(alarm).ring()
	}
}

// Announce is Wake for every process, once tx is committed.
func (o *Orders) Announce(ctx context.Context, tx *engine.Tx) {
	tx.OnCommit(func() {
		o.Wake()
		notifier, ok := o.Core.Notifier()
		if !ok {
			return
		}
		// The work is stored, whatever has become of the caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if err := notifier.Notify(ctx); err != nil {
			o.Core.Logger().WarnContext(ctx, "other processes could not be told of new work", "error", err)
		}
	})
}

// Claim returns the function that works on a run, or nil if this process already has it in hand.
func (o *Orders) Claim(run model.Serial) func(context.Context) {
	if _, taken := o.working.LoadOrStore(run, nil); taken {
		return nil
	}
	return func(ctx context.Context) {
		defer o.Wake()
		defer o.working.Delete(run)
		if _, err := o.Work(ctx, run); err != nil && ctx.Err() == nil {
			o.Core.Logger().ErrorContext(ctx, "the queue could not take a run", "run", run, "error", err)
			sleep(ctx, time.Second/4, nil) // so as not to spin on a store that is down
		}
	}
}

func (o *Orders) elsewhere(run model.Serial) bool {
	_, here := o.working.Load(run)
	return !here
}

func sleep(ctx context.Context, d time.Duration, until alarm) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	case <-until:
	}
}
