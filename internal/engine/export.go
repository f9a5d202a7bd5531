package engine

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

const (
	exportFormat  = "stocktake-export"
	exportVersion = 2
	// MaxExportLine is the length of the longest line that Catalog.Import reads.
	MaxExportLine = 256 << 20
	// maxExportElements is more than so long a line has, unless it was made to fill the memory.
	maxExportElements = 4 << 20
)

// An exportLine has one of its fields set, or those of the header.
type exportLine struct {
	Format  string              `json:"format,omitempty"`
	Version int                 `json:"version,omitempty"`
	Entry   *store.Entry        `json:"entry,omitempty"`
	Record  *store.Record       `json:"record,omitempty"`
	Mention *store.Mention      `json:"mention,omitempty"`
	Change  *model.Change       `json:"change,omitempty"`
	End     *model.ExportCounts `json:"end,omitempty"`
}

func (line exportLine) countIn(m *model.ExportCounts) {
	switch {
	case line.Record != nil:
		m.Assets += 1 + len(line.Record.Fields)
	case line.Mention != nil:
		m.Links++
	case line.Change != nil:
		m.Changes++
	case line.Entry != nil:
		m.Entries++
	}
}

// Export is Catalog.Export within a transaction, and checks no permission.
func (v *View) Export(ctx context.Context, w io.Writer) (moved model.ExportCounts, err error) {
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	write := func(line exportLine) error {
		line.countIn(&moved)
		return encoder.Encode(line)
	}
	for _, step := range []func() error{
		func() error { return write(exportLine{Format: exportFormat, Version: exportVersion}) },
		func() error { return exportEntries(ctx, v, write) },
		func() error {
			return v.Pages(ctx, store.RecordQuery{Fields: true, Limit: PageSize}, func(page []*store.Record) error {
				return writeEach(page, write, func(r **store.Record) exportLine { return exportLine{Record: *r} })
			})
		},
		func() error {
			return v.MentionPages(ctx, store.MentionQuery{}, func(page []*store.Mention) error {
				return writeEach(page, write, func(m **store.Mention) exportLine { return exportLine{Mention: *m} })
			})
		},
		func() error { return exportChanges(ctx, v, write) },
		func() error { return write(exportLine{End: &moved}) },
		out.Flush,
	} {
		if err := step(); err != nil {
			return moved, err
		}
	}
	return moved, nil
}

func writeEach[T any](page []T, write func(exportLine) error, line func(*T) exportLine) error {
	for i := range page {
		if err := write(line(&page[i])); err != nil {
			return err
		}
	}
	return nil
}

// Cache starts the keys of entries that only save work. They may be lost at any time, and are not exported.
const Cache = "cache/"

func exportEntries(ctx context.Context, v *View, write func(exportLine) error) error {
	for q := (store.EntryQuery{Limit: 32}); ; {
		page, err := v.Entries(ctx, q)
		if err == nil {
			kept := slices.DeleteFunc(slices.Clone(page), func(e store.Entry) bool { return strings.HasPrefix(e.Key, Cache) })
			err = writeEach(kept, write, func(e *store.Entry) exportLine { return exportLine{Entry: e} })
		}
		if err != nil || len(page) < q.Limit {
			return err
		}
		q.After = page[len(page)-1].Key
	}
}

func exportChanges(ctx context.Context, v *View, write func(exportLine) error) error {
	for q := (store.ChangeQuery{Limit: ChangePage}); ; {
		page, err := v.Changes(ctx, q)
		if err == nil {
			err = writeEach(page, write, func(c *model.Change) exportLine { return exportLine{Change: c} })
		}
		if err != nil || len(page) < q.Limit {
			return err
		}
		q.After = page[len(page)-1].Cursor
	}
}
