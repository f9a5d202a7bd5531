package harvest

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/plan"
	"github.com/stocktake/stocktake/scope"
)

const (
	// freshness holds when the newest reading that was applied to each source was taken.
	freshness = engine.Shelf[time.Time]("fresh/")
	// readings holds, for each source whose last reading was of a file, when that was saved.
	readings = engine.Shelf[time.Time]("saved/")
)

// An age says how new a reading is.
type age struct {
	read time.Time
	// saved is zero unless the reading was of a file.
	saved time.Time
}

// newer takes any reading of a system itself to be newer than a file, since a copy of an old file
// looks new.
func (a age) newer(other age) bool {
	switch {
	case a.saved.IsZero() != other.saved.IsZero():
		return a.saved.IsZero() && !a.read.IsZero()
	case a.saved.IsZero():
		return a.read.After(other.read)
	}
	return a.saved.After(other.saved)
}

func lastReading(ctx context.Context, from store.EntryReader, code string) (last age, err error) {
	if last.read, _, err = freshness.Get(ctx, from, code); err == nil {
		last.saved, _, err = readings.Get(ctx, from, code)
	}
	return last, err
}

func (r *runner) stampReading(tx *engine.Tx, origin catalog.Origin) error {
	if origin.Saved.IsZero() {
		readings.Remove(tx, r.source.Code)
	} else if err := readings.Put(tx, r.source.Code, origin.Saved); err != nil {
		return err
	}
	return freshness.Put(tx, r.source.Code, r.readAt)
}

// meetOthers tells a pass of the other sources of its system.
func (r *runner) meetOthers(ctx context.Context, v *engine.View, pass *plan.Input) error {
	all, err := sources.All(ctx, v)
	if err != nil {
		return err
	}
	pass.Newer, pass.Others = map[string]bool{}, map[string]scope.Filter{}
	for _, other := range all {
		if other.System != r.source.System || other.Code == r.source.Code {
			continue
		}
		last, err := lastReading(ctx, v, other.Code)
		if err == nil {
			pass.Others[other.Code], err = other.filter()
		}
		if err != nil {
			return err
		}
		if last.newer(age{read: r.readAt, saved: pass.Snapshot.Origin.Saved}) {
			pass.Newer[other.Code] = true
		}
	}
	return nil
}

// stale reports, with a warning, whether the run is of a file that was saved before its source
// itself was last read. Applying it would undo what that reading found.
func (r *runner) stale(ctx context.Context, origin catalog.Origin) (stale bool, err error) {
	if origin.Saved.IsZero() || r.options.AcceptLoss {
		return false, nil
	}
	err = r.look(ctx, func(v *engine.View) error {
		last, err := lastReading(ctx, v, r.source.Code)
		if stale = last.saved.IsZero() && last.read.After(origin.Saved); stale {
			r.run.warn(fmt.Sprintf(
				"nothing was changed, since the file was saved at %s and the source was read after that, at %s: to go back to the file, accept the loss",
				origin.Saved.UTC().Format(time.RFC3339), last.read.Format(time.RFC3339)))
		}
		return err
	})
	return stale, err
}

// savedAt returns when a snapshot was saved: now, unless it comes as a file that says otherwise.
func (h *Harvester) savedAt(snapshot io.Reader) time.Time {
	if file, ok := snapshot.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info.ModTime()
		}
	}
	return h.core.Now()
}
