package harvest

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/stocktake/stocktake/catalog"
)

// A Queue runs syncs in the background, and the schedules. [Worker] does it in this process, and
// package riverqueue across many.
type Queue interface {
	// Start queues a sync as the actor of ctx, and returns at once. The run goes on when ctx ends.
	Start(ctx context.Context, code string, options SyncOptions) (Run, error)
	// Run works until ctx ends, and then waits for its runs to stop. They are carried on at the
	// next start, or by another process.
	Run(ctx context.Context) error
}

// WorkerOptions configures a [Queue]. The zero value works.
type WorkerOptions struct {
	// Runs is how many this process works on at once. The default is 4.
	Runs int
	// Interval is how often it looks for what is due. The default is a second.
	Interval time.Duration
}

// WithDefaults returns the options with their defaults filled in.
func (o WorkerOptions) WithDefaults() WorkerOptions {
	return WorkerOptions{Runs: cmp.Or(max(o.Runs, 0), 4), Interval: cmp.Or(max(o.Interval, 0), time.Second)}
}

// A Worker is the [Queue] that needs nothing but the store.
type Worker struct {
	h       *Harvester
	options WorkerOptions
	wake    chan struct{}
}

var _ Queue = (*Worker)(nil)

// NewWorker returns a worker, which does nothing until it is run.
func NewWorker(h *Harvester, options WorkerOptions) *Worker {
	return &Worker{h: h, options: options.WithDefaults(), wake: make(chan struct{}, 1)}
}

// Start implements [Queue].
func (w *Worker) Start(ctx context.Context, code string, options SyncOptions) (Run, error) {
	defer w.nudge()
	return w.h.order(ctx, code, options)
}

func (w *Worker) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Run implements [Queue]. A store that fails is logged and tried again, so it returns only nil.
func (w *Worker) Run(ctx context.Context) error {
	var wg sync.WaitGroup
	defer wg.Wait()
	taken, finished := map[catalog.Serial]bool{}, make(chan catalog.Serial, w.options.Runs)
	ticker := time.NewTicker(w.options.Interval)
	defer ticker.Stop()
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			w.h.core.Logger().ErrorContext(ctx, "the queue could not use the store", "error", err)
		}
	}
	for {
		queued, err := w.h.due(ctx)
		report(err)
		for _, id := range queued {
			if taken[id] || len(taken) == w.options.Runs {
				continue
			}
			taken[id] = true
			wg.Go(func() {
				if _, err := w.h.work(ctx, id); err != nil {
					report(err)
					_ = pause(ctx) // so as not to spin on a store that is down
				}
				finished <- id
			})
		}
		select {
		case <-ctx.Done():
			return nil
		case id := <-finished:
			delete(taken, id)
		case <-w.wake:
		case <-ticker.C:
		}
	}
}
