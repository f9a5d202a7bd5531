package harvest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/process"
	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/scope"
)

// A RunState says how a run stands.
type RunState string

// The states of a run.
const (
	Running   RunState = "running"
	Succeeded RunState = "succeeded"
	Partial   RunState = "partial" // it finished, but some place could not be read
	Failed    RunState = "failed"
	Stopped   RunState = "stopped" // somebody asked
	Stalled   RunState = "stalled" // its process died, or has been silent for too long
)

// A RunKind says what a run was for.
type RunKind string

// The kinds of run.
const (
	KindSync     RunKind = "sync"
	KindStaged   RunKind = "staged"   // a sync of a staged snapshot
	KindAnalysis RunKind = "analysis" // the reading of one
	KindPreview  RunKind = "preview"  // what a sync would do; stored only if that is asked for
	KindPush     RunKind = "push"     // writes tags to its source and changes no asset; nothing schedules one
)

// writes reports whether such a run changes the catalogue or its source, and so must have the source to itself.
func (k RunKind) writes() bool { return k != KindAnalysis && k != KindPreview }

// A Run is one sync, analysis, preview or push of one source.
type Run struct {
	ID     catalog.Serial `json:"id"`
	Source string         `json:"source"`
	Kind   RunKind        `json:"kind"`
	State  RunState       `json:"state"`
	Actor  catalog.Actor  `json:"actor"`

	// Due is the time in its source's schedule that it is for, if any.
	Due     time.Time `json:"due,omitzero"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Heartbeat is when the run last said that it is alive.
	Heartbeat time.Time `json:"heartbeat"`
	Progress  Progress  `json:"progress"`

	Counts
	// Lines is how many it has, and Held how many deletions lacked proof.
	Lines int `json:"lines"`
	Held  int `json:"held"`
	// Breaking counts the lines of a preview that could break a reader or a writer.
	Breaking int `json:"breaking,omitempty"`
	// AcceptLoss is that of its [SyncOptions].
	AcceptLoss bool `json:"accept_loss,omitempty"`
	// Unread are the places that could not be read, up to a thousand, and then one for each other cause.
	Unread []scope.Gap `json:"unread,omitempty"`
	// Warnings counts those places and the notes that need attention.
	Warnings int `json:"warnings"`
	// Notes say what it did not look at, what it held and why, and its warnings. [Brief] groups them by cause.
	Notes []string `json:"notes,omitempty"`

	Error     string        `json:"error,omitempty"`
	StoppedBy catalog.Actor `json:"stopped_by,omitempty"`
	// Resumes is the run that it carried on from.
	Resumes catalog.Serial `json:"resumes,omitzero"`
	// With has the runs that applied the staged batches of other sources in its job.
	With []catalog.Serial `json:"with,omitempty"`
	// Recalled is how many assets it did not read, since the source proved them to be as they were.
	Recalled int `json:"recalled,omitempty"`
	// Repeats is how many runs it has taken the place of, and RepeatsSince when the first of them started.
	// A watch or a schedule started each, and each ended as this one did, with nothing new.
	Repeats      int       `json:"repeats,omitempty"`
	RepeatsSince time.Time `json:"repeats_since,omitzero"`
}

// Progress says where a run has got to.
type Progress struct {
	// Phase is "queued", "connecting", "reading", "judging", "linking" or "done".
	Phase string `json:"phase"`
	// Container is the one being read, and Done of Total are finished.
	Container string `json:"container,omitempty"`
	Done      int    `json:"done"`
	Total     int    `json:"total"`
	// Assets is how many have been read.
	Assets int `json:"assets"`
	// At is when any of this last changed.
	At time.Time `json:"at"`
}

// Activity describes, for a person, what a running run is doing.
func (r Run) Activity(now time.Time) string {
	p := r.Progress
	text := p.Phase
	if p.Phase == phaseReading && p.Total == 0 {
		text = fmt.Sprintf("reading; %d assets so far", p.Assets)
	} else if p.Phase == phaseReading {
		text = fmt.Sprintf("reading %s; %d of %d passes done, %d assets so far", p.Container, p.Done, p.Total, p.Assets)
	}
	if quiet := now.Sub(p.At); quiet >= time.Minute {
		text += fmt.Sprintf("; nothing new for %d min", int(quiet.Minutes()))
	}
	return text
}

const (
	phaseQueued     = "queued"
	phaseConnecting = "connecting"
	phaseReading    = "reading"
	phaseJudging    = "judging"
	phaseLinking    = "linking"
	phaseDone       = "done"
)

// storedRun is a run with what only the engine needs.
type storedRun struct {
	Run
	Owner process.ID `json:"owner"`
	// Itinerary stands for the containers, the filter and the login. A run resumes only one
	// that has the same.
	Itinerary string `json:"itinerary,omitempty"`
	// Settled names the containers that a run which resumes this one may skip.
	Settled []string `json:"settled,omitempty"`
	// SettledSince is when the first of them was read, at the earliest.
	SettledSince time.Time `json:"settled_since,omitzero"`
	// Judged is set once the closing pass is committed.
	Judged bool `json:"judged,omitempty"`
	// Reminders counts the lines that only list an absence again, and Turnover says that an asset came
	// or went for this source, if only in its own claim.
	Reminders int  `json:"reminders,omitempty"`
	Turnover  bool `json:"turnover,omitempty"`
	// Idle is set if a later run may take its place.
	Idle bool `json:"idle,omitempty"`
}

const (
	runs = engine.Shelf[storedRun]("runs/")
	// runsOf has, under a source's code, the id of each of its runs.
	runsOf = engine.Shelf[catalog.Serial](engine.RunsOfPrefix)
)

func loadRun(ctx context.Context, from store.EntryReader, id catalog.Serial) (storedRun, error) {
	run, found, err := runs.Get(ctx, from, id.Sortable())
	if err == nil && !found {
		err = catalog.Errorf(catalog.ErrNotFound,
			"there is no run %s, or a later one has taken its place, as happens to old previews and to runs that found "+
				"nothing new: list the runs to see their ids", id)
	}
	return run, err
}

// stopAfter is how long a run that was asked to stop may be silent before it counts as stopped:
// three missed heartbeats.
const stopAfter = 3 * heartbeatInterval

// shown returns a run as it is now: one that nothing executes has ended before anybody closes it.
func (h *Harvester) shown(run storedRun) Run {
	if run.State != Running || run.queued() {
		return run.Run
	}
	if ended, ok := h.ended(run); ok {
		return ended
	}
	silence := h.core.Now().Sub(run.Heartbeat)
	gone := silence > h.options.StallAfter || run.Owner.Dead()
	switch {
	case run.StoppedBy != "" && (gone || silence > stopAfter):
		run.State, run.Ended = Stopped, run.Heartbeat
		run.Progress.Phase, run.Progress.Container = phaseDone, ""
	case gone:
		run.State = Stalled
	}
	return run.Run
}

// Run returns the run with the given id.
func (h *Harvester) Run(ctx context.Context, id catalog.Serial) (run Run, err error) {
	err = h.core.Read(ctx, catalog.OpenSources, func(v *engine.View) error {
		stored, err := loadRun(ctx, v, id)
		run = h.shown(stored)
		return err
	})
	return run, err
}

// runWindow is how far back a list of runs goes unless it asks for all.
const runWindow = 90 * 24 * time.Hour

// RunOptions selects runs. The zero value gives those of the last 90 days.
type RunOptions struct {
	// Source, unless empty, keeps to the runs of one source.
	Source string
	// Kind, unless empty, keeps to the runs of one kind.
	Kind RunKind
	// All takes the window off.
	All bool
	// Before is the id of the last run of the previous page.
	Before catalog.Serial
	// Limit is the most to list; zero means all.
	Limit int
}

// Runs yields runs, the newest first.
func (h *Harvester) Runs(ctx context.Context, options RunOptions) iter.Seq2[Run, error] {
	return stream.Of(options.Limit, func(emit func(Run) error) error {
		oldest := h.core.Now().Add(-runWindow)
		size := stream.Page(options.Limit, 100)
		if options.Kind != "" {
			size = 100
		}
		for before := options.Before; ; {
			var page []storedRun
			err := h.core.Read(ctx, catalog.OpenSources, func(v *engine.View) (err error) {
				page, err = runsBefore(ctx, v, options.Source, before, size)
				neverRan := len(page) == 0 && before == 0 && options.Source != ""
				if err == nil && neverRan {
					_, err = loadSource(ctx, v, options.Source)
				}
				return err
			})
			if err != nil || len(page) == 0 {
				return err
			}
			for _, run := range page {
				if !options.All && run.Started.Before(oldest) {
					return nil
				}
				before = run.ID
				if options.Kind != "" && run.Kind != options.Kind {
					continue
				}
				if err := emit(h.shown(run)); err != nil {
					return err
				}
			}
		}
	})
}

// A LastRun is what everybody may know of a source's latest sync.
type LastRun struct {
	ID      catalog.Serial `json:"id"`
	Kind    RunKind        `json:"kind"`
	State   RunState       `json:"state"`
	Started time.Time      `json:"started"`
	Ended   time.Time      `json:"ended,omitzero"`
}

// LastRuns returns, by code, the latest sync of each source that has had one. For a source that is only
// analysed, a later analysis takes its place.
func (h *Harvester) LastRuns(ctx context.Context) (map[string]LastRun, error) {
	last := map[string]LastRun{}
	return last, h.core.View(ctx, func(v *engine.View) error {
		if _, err := v.Rights(ctx); err != nil {
			return err
		}
		held, heldErr := leases.All(ctx, v)
		analysed, err := lastAnalyses(ctx, v)
		if err = cmp.Or(heldErr, err); err != nil || len(held)+len(analysed) == 0 {
			return err
		}
		var q catalog.EntryQuery
		for _, id := range append(held, analysed...) {
			q.Keys = append(q.Keys, id.Sortable())
		}
		latest, err := runs.List(ctx, v, q)
		for _, stored := range latest { // by id, so the later of two stays
			run := h.shown(stored.Value)
			last[run.Source] = LastRun{
				ID: run.ID, Kind: run.Kind, State: run.State, Started: run.Started, Ended: run.Ended,
			}
		}
		return err
	})
}

// runsBefore returns the runs of a source, or of all, from the newest before the one given.
func runsBefore(
	ctx context.Context, from store.EntryReader, source string, before catalog.Serial, limit int,
) ([]storedRun, error) {
	q := catalog.EntryQuery{Reverse: true, Limit: limit}
	if source != "" {
		q.Prefix = source + "/"
	}
	if before != 0 {
		q.After = q.Prefix + before.Sortable()
	}
	if source != "" {
		ids, err := runsOf.List(ctx, from, q)
		if err != nil || len(ids) == 0 {
			return nil, err
		}
		q = catalog.EntryQuery{Reverse: true}
		for _, id := range ids {
			q.Keys = append(q.Keys, id.Value.Sortable())
		}
	}
	shelved, err := runs.List(ctx, from, q)
	page := make([]storedRun, len(shelved))
	for i := range shelved {
		page[i] = shelved[i].Value
	}
	return page, err
}

// Stop asks a run to stop, in whichever process it is. The run ends within seconds, keeps
// the passes it finished, and draws their links. One that nothing executes counts as stopped once it
// has been silent for half a minute. One that has ended refuses.
func (h *Harvester) Stop(ctx context.Context, id catalog.Serial) (run Run, err error) {
	err = h.core.Update(ctx, func(tx *engine.Tx) error {
		if err := tx.Require(ctx, catalog.RunHarvest, catalog.OpenSources); err != nil {
			return err
		}
		stored, err := loadRun(ctx, tx, id)
		if err != nil {
			return err
		}
		run = h.shown(stored)
		if unclosed := run.State == Stalled && stored.State == Running; run.State != Running && !unclosed {
			return catalog.Errorf(catalog.ErrConflict,
				"run %s is not running, so there is nothing to stop: it is %s", id, run.State)
		}
		if stored.StoppedBy == "" {
			stored.StoppedBy = tx.Actor
		}
		if stored.queued() {
			// Nobody has it yet, who could be asked.
			stored.State, stored.Ended, stored.Progress.Phase = Stopped, tx.Now, phaseDone
		}
		if err := dropOrder(ctx, tx, stored.Run); err != nil {
			return err
		}
		run = h.shown(stored)
		return runs.Put(tx, id.Sortable(), stored)
	})
	return run, err
}

// Wait returns a run once it is no longer running.
func (h *Harvester) Wait(ctx context.Context, id catalog.Serial) (Run, error) {
	for {
		run, err := h.Run(ctx, id)
		if err != nil || run.State != Running {
			return run, err
		}
		if err := pause(ctx); err != nil {
			return run, err
		}
	}
}

// pollInterval is how often a run looks for a request to stop, and a waiter for its turn.
const pollInterval = 250 * time.Millisecond

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
