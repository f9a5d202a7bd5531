package harvest

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/scope"
)

// A Pass is one step of a run, which was committed on its own.
type Pass struct {
	Number int `json:"number"`
	// Kind is "catalogue" for the reading of a container, "closing" for the search for
	// dropped containers and the judging, and "lineage" for the drawing of links.
	Kind      string    `json:"kind"`
	Container string    `json:"container,omitempty"`
	Started   time.Time `json:"started"`
	Ended     time.Time `json:"ended"`
	Counts
	// Its lines are the Lines after the first Offset of the run's.
	Offset int `json:"offset"`
	Lines  int `json:"lines"`
}

const (
	passCatalogue = "catalogue"
	passClosing   = "closing"
	passLineage   = "lineage"

	passes = engine.Shelf[Pass]("passes/")
	// coverages holds where each pass looked, under its run and container. That of the
	// closing pass has no container.
	coverages = engine.Shelf[scope.Coverage]("coverage/")
	// lineChunks holds packed lines, under their run, the offset of the first, and the ops among
	// them, so that a search for the one rename need not unpack a million adds.
	lineChunks = "lines/"
	// linesPerChunk is small enough to read for one page, and large enough to compress well.
	linesPerChunk = 4000
)

// Passes returns the passes of a run, in order.
func (h *Harvester) Passes(ctx context.Context, id catalog.Serial) (all []Pass, err error) {
	err = h.core.Read(ctx, catalog.OpenSources, func(v *engine.View) error {
		if _, err := loadRun(ctx, v, id); err != nil {
			return err
		}
		shelved, err := passes.List(ctx, v, catalog.EntryQuery{Prefix: id.Sortable() + "/"})
		for _, pass := range shelved {
			all = append(all, pass.Value)
		}
		return err
	})
	return all, err
}

// LineOptions selects a page of a run's lines. The zero value gives all.
type LineOptions struct {
	// Pass, unless zero, keeps to the lines of the pass with that number.
	Pass int
	// Op, unless empty, keeps only such lines.
	Op catalog.Op
	// Offset is how many of those to skip, and Limit the most to give; zero means all.
	Offset, Limit int
}

// Lines yields the lines of a run, in the order in which they happened.
func (h *Harvester) Lines(ctx context.Context, id catalog.Serial, options LineOptions) iter.Seq2[catalog.Line, error] {
	return stream.Of(options.Limit, func(emit func(catalog.Line) error) error {
		first, end, chunks, err := h.lineRange(ctx, id, options.Pass)
		if err != nil {
			return err
		}
		skip := max(options.Offset, 0)
		if options.Op == "" {
			first, skip = first+skip, 0
		}
		for i, chunk := range chunks {
			offset := chunk.offset
			outside := offset >= end || i+1 < len(chunks) && chunks[i+1].offset <= first
			if outside || options.Op != "" && !slices.Contains(chunk.ops, string(options.Op)) {
				continue
			}
			lines, err := h.lineChunk(ctx, chunk.key)
			if err != nil {
				return err
			}
			for n, change := range lines {
				if offset+n < first || offset+n >= end || options.Op != "" && change.Op != options.Op {
					continue
				}
				if skip > 0 {
					skip--
				} else if err := emit(change.Line); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// A chunkName is what the key of a chunk of lines says of it.
type chunkName struct {
	key    string
	offset int
	ops    []string
}

// lineRange returns the span of the lines wanted, and the run's chunks.
func (h *Harvester) lineRange(ctx context.Context, id catalog.Serial, number int) (first, end int, chunks []chunkName, err error) {
	err = h.core.Read(ctx, catalog.OpenSources, func(v *engine.View) error {
		run, err := loadRun(ctx, v, id)
		if err != nil {
			return err
		}
		end = run.Lines
		if number != 0 {
			pass, found, err := passes.Get(ctx, v, passKey(id, number))
			if err != nil {
				return err
			}
			if !found {
				return catalog.Errorf(catalog.ErrNotFound, "run %s has no pass %d", id, number)
			}
			first, end = pass.Offset, pass.Offset+pass.Lines
		}
		prefix := lineChunks + id.Sortable() + "/"
		entries, err := v.Entries(ctx, catalog.EntryQuery{Prefix: prefix, KeysOnly: true})
		for _, entry := range entries {
			parts := strings.Split(strings.TrimPrefix(entry.Key, prefix), "/")
			offset, _ := strconv.Atoi(parts[0]) // chunkKey wrote it
			chunks = append(chunks, chunkName{key: entry.Key, offset: offset, ops: parts[1:]})
		}
		return err
	})
	return first, end, chunks, err
}

func (h *Harvester) lineChunk(ctx context.Context, key string) (lines []catalog.Change, err error) {
	err = h.core.View(ctx, func(v *engine.View) error {
		entries, err := v.Entries(ctx, catalog.EntryQuery{Keys: []string{key}})
		if err == nil && len(entries) > 0 {
			lines, err = store.UnpackChanges(entries[0].Value)
		}
		return err
	})
	return lines, err
}

func passKey(run catalog.Serial, number int) string {
	return run.Sortable() + "/" + catalog.Serial(number).Sortable()
}

func chunkKey(run catalog.Serial, offset int, lines []catalog.Change) string {
	parts := []string{lineChunks + passKey(run, offset)}
	for i := range lines {
		if op := string(lines[i].Op); !slices.Contains(parts[1:], op) {
			parts = append(parts, op)
		}
	}
	return strings.Join(parts, "/")
}
