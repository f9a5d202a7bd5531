package harvest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/stocktake/stocktake/internal/plan"

	"github.com/klauspost/compress/gzip"
	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/scope"
)

// PreviewOptions adjusts a preview. The zero value covers all that a sync would.
type PreviewOptions struct {
	// AcceptLoss and Only are those of the sync to preview.
	AcceptLoss bool
	Only       scope.Place
	// Passes, unless zero, reads only the first so many containers.
	Passes int
	// Record stores the preview as a run, which is listed and logged, and can be followed and stopped.
	// That writes to the store, although no asset changes. The last ten of each source are kept.
	Record bool
}

// A Preview is what a sync would do.
type Preview struct {
	// Run has the counts and notes of that sync, and no id unless it was recorded.
	Run Run
	// Covered names the containers that were read.
	Covered []string
	// Breaking counts the lines that could break a reader or a writer.
	Breaking int

	core     *engine.Core
	chunks   []packedLines
	passes   []Pass
	header   planHeader
	snapshot *catalog.Snapshot
}

// Preview reads a source and works out what a sync would do, by doing it on a copy-on-write
// view of the catalogue. Unless it is to be recorded, it takes no write lock, and the store may be
// one that can only be read.
func (h *Harvester) Preview(ctx context.Context, code string, options PreviewOptions) (*Preview, error) {
	if options.Record {
		return h.recordPreview(ctx, code, options)
	}
	source, err := h.runnable(ctx, code)
	if err != nil {
		return nil, err
	}
	return h.previewSource(ctx, source, options, nil)
}

// previewSource tells its progress to the ledger, if there is one.
func (h *Harvester) previewSource(
	ctx context.Context, source storedSource, options PreviewOptions, told *ledger,
) (*Preview, error) {
	header := planHeader{
		Format: planFormat, Version: planVersion, Source: source.Code, Reach: source.reach(), ReadAt: h.core.Now(),
		AcceptLoss: options.AcceptLoss, Only: options.Only,
	}
	snapshot, read, err := h.capture(ctx, source, options, memoUse{load: true, save: told != nil}, told)
	if err != nil {
		return nil, err
	}
	if told != nil {
		told.advance(func(p *Progress) { p.Phase = phaseJudging })
	}
	header.Containers, header.Saved, header.live = read, snapshot.Origin.Saved, true
	p, err := h.preview(ctx, header, snapshot)
	if err != nil || len(options.Only) > 0 {
		return p, err
	}
	if source.AnalyzeOnly {
		p.Run.note("the source is only analysed, so this is what the sync of its next batch would do")
		return p, nil
	}
	return p, h.core.View(ctx, func(v *engine.View) error {
		codes, err := h.feeders(ctx, v)
		if len(codes) > 0 {
			p.Run.note("a sync would also apply the staged batches of %s, which this preview leaves out",
				strings.Join(codes, ", "))
		}
		return err
	})
}

func (h *Harvester) preview(ctx context.Context, header planHeader, snapshot *catalog.Snapshot) (*Preview, error) {
	p := &Preview{Covered: header.Containers, core: h.core, header: header, snapshot: snapshot}
	err := h.core.Try(ctx, func(tx *engine.Tx) (err error) {
		digest := newLineDigest()
		l := &ledger{h: h, within: tx, see: digest.add, keep: func(c packedLines) { p.chunks = append(p.chunks, c) }}
		if p.Run, err = l.replay(ctx, header, snapshot, KindPreview); err != nil {
			return err
		}
		p.header.Digest, p.Breaking, p.Run.Breaking = digest.sum(), digest.breaking, digest.breaking
		p.passes, err = passesOf(ctx, tx, p.Run.ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// replay runs a whole sync of a snapshot within the ledger's one transaction.
func (l *ledger) replay(ctx context.Context, header planHeader, snapshot *catalog.Snapshot, kind RunKind) (Run, error) {
	r := &runner{
		ledger: l, options: SyncOptions{AcceptLoss: header.AcceptLoss, Only: header.Only}, limit: header.Containers,
	}
	if err := r.begin(ctx, l.within, header.Source, kind); err != nil {
		return Run{}, err
	}
	if kind != KindPreview {
		l.onceCommitted(func() { l.observe(ctx) })
	}
	r.readAt = header.ReadAt
	if header.live {
		r.readThrough, r.sawExcluded = snapshot.Filter(), true
	}
	if err := r.catalogue(ctx, snapshot.Replay()); err != nil {
		return Run{}, err
	}
	if err := r.link(ctx, nil); err != nil {
		return Run{}, err
	}
	return r.close(ctx, nil)
}

// Lines yields the lines of the preview. A breaking one names what lies downstream of it.
func (p *Preview) Lines(ctx context.Context) iter.Seq2[catalog.Line, error] {
	return stream.Of(0, func(emit func(catalog.Line) error) error {
		for _, chunk := range p.chunks {
			changes, err := store.UnpackChanges(chunk.data)
			if err == nil {
				err = emitLines(ctx, p.core, changes, p.Breaking > 0, emit)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// A lineDigest sums up lines, leaving out the ids, which depend on what else was synced.
type lineDigest struct {
	hash     *xxh3.Hasher
	breaking int
}

func newLineDigest() *lineDigest { return &lineDigest{hash: xxh3.New()} }

func (d *lineDigest) add(line catalog.Line) {
	if line.Breaking {
		d.breaking++
	}
	parts := []string{string(line.Op), line.Field, line.Old, line.New, line.Reason, strconv.Itoa(line.Beneath)}
	for _, part := range append(parts, line.Key...) {
		_, _ = d.hash.WriteString(part) // hashing cannot fail
		_, _ = d.hash.WriteString("\x00")
	}
}

func (d *lineDigest) sum() string { return strconv.FormatUint(d.hash.Sum64(), 36) }

const (
	planFormat  = "stocktake-plan"
	planVersion = 1
)

// A planHeader is the first line of a plan file. The snapshot that was read follows it.
type planHeader struct {
	Format     string      `json:"format"`
	Version    int         `json:"version"`
	Source     string      `json:"source"`
	Reach      string      `json:"reach"`
	ReadAt     time.Time   `json:"read_at"`
	Saved      time.Time   `json:"saved,omitzero"`
	AcceptLoss bool        `json:"accept_loss,omitempty"`
	Only       scope.Place `json:"only,omitempty"`
	Containers []string    `json:"containers"`
	Digest     string      `json:"digest"`

	// live is set while the snapshot is the one that was read from the source, and not from a file.
	live bool
}

// WritePlan saves the preview for [Harvester.SyncPlan], as gzipped JSON Lines. It holds no secret.
func (p *Preview) WritePlan(w io.Writer) error {
	out := gzip.NewWriter(w)
	if err := json.NewEncoder(out).Encode(p.header); err != nil {
		return err
	}
	if _, err := p.snapshot.WriteTo(out); err != nil {
		return err
	}
	return out.Close()
}

func (h *Harvester) readPlan(r io.Reader) (header planHeader, read *catalog.Snapshot, err error) {
	notAPlan := catalog.Errorf(catalog.ErrInvalid, "that is not a plan, or it is damaged: make one with a preview")
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return header, nil, notAPlan
	}
	in := bufio.NewReaderSize(unzipped, 4<<20)
	line, err := in.ReadSlice('\n')
	if err != nil || json.Unmarshal(line, &header) != nil || header.Format != planFormat {
		return header, nil, notAPlan
	}
	if header.Version != planVersion {
		return header, nil, catalog.Errorf(catalog.ErrInvalid, "the plan is from another version of Stocktake: preview again")
	}
	if read, err = snapshot.ReadWithin(in, h.options.MemoryBudget); err != nil {
		return header, nil, fmt.Errorf("%w: %w", notAPlan, err)
	}
	read.Origin.Saved = header.Saved
	return header, read, nil
}

// ErrStale reports a plan that no longer fits the catalogue or its source.
var ErrStale = catalog.Errorf(catalog.ErrConflict, "the plan is stale")

// SyncPlan applies a saved preview in one transaction, without reading the source. If that
// would not give exactly the lines that were previewed, it changes nothing and fails with
// [ErrStale]. A code that is not empty must be that of the plan's source.
func (h *Harvester) SyncPlan(ctx context.Context, code string, saved io.Reader) (run Run, err error) {
	if err := h.catalog.Require(ctx, catalog.RunHarvest, catalog.OpenSources); err != nil {
		return Run{}, err
	}
	header, snapshot, err := h.readPlan(saved)
	if err != nil {
		return Run{}, err
	}
	if code != "" && code != header.Source {
		return Run{}, catalog.Errorf(catalog.ErrInvalid, "the plan is for source %s, not %s", header.Source, code)
	}
	if err := h.catalog.Require(ctx, catalog.ManageSources); errors.Is(err, catalog.ErrDenied) {
		// A plan is a file that anybody could write, so for one who may not decide what a
		// source holds, the source has to bear it out.
		fresh, err := h.Preview(ctx, header.Source, PreviewOptions{
			AcceptLoss: header.AcceptLoss, Only: header.Only, Passes: len(header.Containers),
		})
		if err != nil {
			return Run{}, err
		}
		snapshot = fresh.snapshot
		header.ReadAt = fresh.header.ReadAt
		header.Containers = fresh.header.Containers
	} else if err != nil {
		return Run{}, err
	}
	err = h.core.Update(ctx, func(tx *engine.Tx) error {
		reason, err := outdated(ctx, tx, header.Source, header.Reach, header.ReadAt)
		if err == nil && reason == "" {
			digest := newLineDigest()
			l := &ledger{h: h, within: tx, see: digest.add}
			run, err = l.replay(ctx, header, snapshot, KindSync)
			if digest.sum() != header.Digest {
				reason = "it would no longer give the same lines"
			}
		}
		if err == nil && reason != "" {
			err = fmt.Errorf("%w, so nothing was changed: %s; preview again", ErrStale, reason)
		}
		return err
	})
	if err != nil {
		return Run{}, err
	}
	return run, nil
}

// outdated says why an earlier reading of a source may no longer be applied, if so.
func outdated(
	ctx context.Context, from store.EntryReader, code, reach string, readAt time.Time,
) (reason string, err error) {
	source, err := loadSource(ctx, from, code)
	if err != nil {
		return "", err
	}
	newest, _, err := freshness.Get(ctx, from, code)
	switch {
	case source.reach() != reach:
		reason = "the source's settings or filter have changed since"
	case newest.After(readAt):
		reason = "a newer reading of the source has been synced since"
	}
	return reason, err
}

// Diff previews the change from one snapshot of a system to another, with no store. It has the
// lines of reconcile.Diff, those for links too, and the impact of each that is breaking.
func Diff(ctx context.Context, system string, before, after *catalog.Snapshot) (*Preview, error) {
	h := New(catalog.New(memstore.New(), catalog.Options{}), Options{MemoryBudget: -1})
	header := planHeader{Source: system}
	before, after = before.WithContainers(after), after.WithContainers(before)
	err := h.core.Update(ctx, func(tx *engine.Tx) error {
		source := storedSource{Source: Source{Code: system, System: system, Name: system, OnMissing: catalog.Mark}}
		if err := sources.Put(tx, system, source); err != nil {
			return err
		}
		l := &ledger{h: h, within: tx, keep: func(packedLines) {}}
		if _, err := l.replay(ctx, header, before, KindSync); err != nil {
			return err
		}
		return alignContainers(ctx, tx, system, before, after)
	})
	if err != nil {
		return nil, err
	}
	header.live = true
	return h.preview(ctx, header, after)
}

func alignContainers(ctx context.Context, tx *engine.Tx, system string, before, after *catalog.Snapshot) error {
	was, is, aligned := plan.Counterparts(before, after)
	if !aligned {
		return nil
	}
	found, err := tx.Lookup(ctx, catalog.Key{system, was})
	if errors.Is(err, catalog.ErrNotFound) {
		return nil // the filter wants nothing in it
	} else if err != nil {
		return err
	}
	engine.MoveTo(found.Node, store.Location{Parent: found.Parent, Name: is})
	tx.Put(found.Record)
	var views []catalog.ID
	err = tx.Descend(ctx, []catalog.ID{found.ID}, func(head *store.Record) bool {
		if head.Kind == catalog.KindView {
			views = append(views, head.ID)
		}
		return true
	})
	if err != nil {
		return err
	}
	return tx.Each(ctx, views, func(view *store.Record, _ catalog.Key) error {
		if claim := view.Claim(system); claim != nil {
			claim.Attributes = plan.Requalified(claim.Attributes, was, is)
			tx.Put(view)
		}
		return nil
	})
}
