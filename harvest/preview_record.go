package harvest

import (
	"context"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

const (
	// previews has, under a source's code, the ids of its stored previews, the oldest first.
	previews = engine.Shelf[[]catalog.Serial]("previews/")
	// keptPreviews is how many of them stay. Each can have a line for every asset of its source.
	keptPreviews = 10
)

// notePreview lists a preview that is starting, and removes those that it leaves too old, unless they are still going.
func (h *Harvester) notePreview(ctx context.Context, tx *engine.Tx, run Run) error {
	ids, _, err := previews.Get(ctx, tx, run.Source)
	if err != nil {
		return err
	}
	ordered, _, err := orders.Get(ctx, tx, orderName(run.Source, KindPreview))
	if err != nil {
		return err
	}
	ids = append(ids, run.ID)
	surplus := max(len(ids)-keptPreviews, 0)
	var going []catalog.Serial
	for _, id := range ids[:surplus] {
		old, err := loadRun(ctx, tx, id)
		if err != nil {
			return err
		}
		if id == ordered.Run || h.shown(old).State == Running {
			going = append(going, id)
		} else if err := removeRun(ctx, tx, old.Run); err != nil {
			return err
		}
	}
	return previews.Put(tx, run.Source, append(going, ids[surplus:]...))
}

// StartPreview queues a preview as the actor of ctx, for whichever [Queue] is running, and returns its
// run at once. [Harvester.Lines] has its lines when it has ended. It keeps no sync waiting, but fails
// with a [*BusyError] while another preview of the source is queued or under way in the background.
func (h *Harvester) StartPreview(ctx context.Context, code string, options PreviewOptions) (Run, error) {
	return h.order(ctx, order{
		Source: code, Kind: KindPreview, AcceptLoss: options.AcceptLoss, Only: options.Only, Passes: options.Passes,
	})
}

func (h *Harvester) recordPreview(ctx context.Context, code string, options PreviewOptions) (*Preview, error) {
	r := &runner{ledger: &ledger{h: h}, options: SyncOptions{AcceptLoss: options.AcceptLoss, Only: options.Only}}
	if err := r.start(ctx, func(tx *engine.Tx) error { return r.begin(ctx, tx, code, KindPreview) }); err != nil {
		return nil, err
	}
	ctx, leave := r.attend(ctx)
	defer leave()
	p, err := r.preview(ctx, options.Passes)
	run, err := r.close(ctx, err)
	if err != nil {
		return nil, err
	}
	p.Run = run
	return p, nil
}

// preview makes one of the first so many containers, and stores what it found as this run's.
func (r *runner) preview(ctx context.Context, containers int) (*Preview, error) {
	options := PreviewOptions{AcceptLoss: r.options.AcceptLoss, Only: r.options.Only, Passes: containers}
	p, err := r.h.previewSource(ctx, r.source, options, r.ledger)
	if err != nil {
		return nil, err
	}
	return p, r.commit(ctx, func(tx *engine.Tx) error {
		run, found := &r.run, p.Run
		run.Counts = found.Counts
		run.Lines = found.Lines
		run.Held = found.Held
		run.Breaking = found.Breaking
		run.Unread, run.Warnings, run.Notes = found.Unread, found.Warnings, found.Notes
		for _, chunk := range p.chunks {
			chunk.put(tx, run.ID)
		}
		for _, pass := range p.passes {
			if err := passes.Put(tx, passKey(run.ID, pass.Number), pass); err != nil {
				return err
			}
		}
		return nil
	})
}
