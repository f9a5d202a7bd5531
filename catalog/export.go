package catalog

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
)

const (
	exportFormat  = "stocktake-export"
	exportVersion = 2
	// MaxExportLine is the length of the longest line that [Catalog.Import] reads.
	MaxExportLine = 256 << 20
	// maxExportElements is more than so long a line has, unless it was made to fill the memory.
	maxExportElements = 4 << 20
)

// An exportLine has one of its fields set, or those of the header.
type exportLine struct {
	Format  string   `json:"format,omitempty"`
	Version int      `json:"version,omitempty"`
	Entry   *Entry   `json:"entry,omitempty"`
	Record  *Record  `json:"record,omitempty"`
	Mention *Mention `json:"mention,omitempty"`
	Change  *Change  `json:"change,omitempty"`
	End     *Moved   `json:"end,omitempty"`
}

// Moved counts what an export or an import held.
type Moved struct {
	Assets  int `json:"assets"`
	Links   int `json:"links"`
	Changes int `json:"changes"`
	Entries int `json:"entries"`
}

func (m *Moved) count(line exportLine) {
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

// Export writes the whole catalogue as it stands at one moment, as JSON Lines: assets with
// their ids, links, history, sources and runs. Secrets stay encrypted.
func (c *Catalog) Export(ctx context.Context, w io.Writer) (moved Moved, err error) {
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	write := func(line exportLine) error {
		moved.count(line)
		return encoder.Encode(line)
	}
	err = c.engine().Read(ctx, ManageAccess, func(v *View) error {
		for _, step := range []func() error{
			func() error { return write(exportLine{Format: exportFormat, Version: exportVersion}) },
			func() error { return exportEntries(ctx, v, write) },
			func() error {
				return v.Pages(ctx, RecordQuery{Fields: true, Limit: PageSize}, func(page []*Record) error {
					return writeEach(page, write, func(r **Record) exportLine { return exportLine{Record: *r} })
				})
			},
			func() error {
				return v.MentionPages(ctx, MentionQuery{}, func(page []*Mention) error {
					return writeEach(page, write, func(m **Mention) exportLine { return exportLine{Mention: *m} })
				})
			},
			func() error { return exportChanges(ctx, v, write) },
			func() error { return write(exportLine{End: &moved}) },
		} {
			if err := step(); err != nil {
				return err
			}
		}
		return out.Flush()
	})
	return moved, err
}

func writeEach[T any](page []T, write func(exportLine) error, line func(*T) exportLine) error {
	for i := range page {
		if err := write(line(&page[i])); err != nil {
			return err
		}
	}
	return nil
}

func exportEntries(ctx context.Context, v *View, write func(exportLine) error) error {
	for q := (EntryQuery{Limit: 32}); ; {
		page, err := v.Entries(ctx, q)
		if err == nil {
			err = writeEach(page, write, func(e *Entry) exportLine { return exportLine{Entry: e} })
		}
		if err != nil || len(page) < q.Limit {
			return err
		}
		q.After = page[len(page)-1].Key
	}
}

func exportChanges(ctx context.Context, v *View, write func(exportLine) error) error {
	for q := (ChangeQuery{Limit: changePage}); ; {
		page, err := v.Changes(ctx, q)
		if err == nil {
			err = writeEach(page, write, func(c *Change) exportLine { return exportLine{Change: c} })
		}
		if err != nil || len(page) < q.Limit {
			return err
		}
		q.After = page[len(page)-1].Cursor
	}
}
