package overlay

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/klauspost/compress/snappy"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/packed"
)

// An Overlay is a [store.Writer] that reads as its base would after the same writes.
type Overlay struct {
	base store.Reader

	// A nil value in records, mentions or entries is a removal, and hides that of the base.
	records  map[model.ID]*record
	mentions map[model.Serial][]byte
	entries  map[string][]byte
	changes  []packed.Chunk
	// removedThrough is the last cursor that has been dropped.
	removedThrough model.Serial

	// The indexes only grow, so what they give has to be checked.
	children   map[model.ID][]model.ID
	named      map[string][]model.ID
	labelled   map[string][]model.ID
	touching   map[model.ID][]model.Serial
	mentioning map[string][]model.Serial
	// postings is nil until a read wants a term that is no label. It lacks the records in unposted.
	postings map[string][]posting
	unposted []*record
	// keys has the keys of entries, the first sortedKeys of them in order.
	keys       []string
	sortedKeys int

	// opened is the page that text was decompressed from.
	opened *page
	text   []byte
}

var _ store.Writer = (*Overlay)(nil)

// A record has its fields in a part of a page.
type record struct {
	packed.Record
	labels     []string
	page       *page
	start, end int
}

// A posting is a term of one state of a record.
type posting struct {
	record *record
	weight uint8
}

// A page is the fields of some records, compressed together. Neighbouring tables have much in
// common, and a first preview holds every one of them.
type page []byte

const pageBytes = 32 << 10

// New returns an overlay with nothing written. It is good for as long as base is.
func New(base store.Reader) *Overlay {
	return &Overlay{
		base: base, records: map[model.ID]*record{}, mentions: map[model.Serial][]byte{}, entries: map[string][]byte{},
		children: map[model.ID][]model.ID{}, named: map[string][]model.ID{}, labelled: map[string][]model.ID{},
		touching: map[model.ID][]model.Serial{}, mentioning: map[string][]model.Serial{},
	}
}

// Write implements [store.Writer].
func (o *Overlay) Write(ctx context.Context, b *store.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, id := range b.RemoveRecords {
		o.records[id] = nil
	}
	o.putRecords(b.Records)
	for _, id := range b.RemoveMentions {
		o.mentions[id] = nil
	}
	for _, m := range b.Mentions {
		o.mentions[m.ID] = m.Pack()
		for _, id := range [...]model.ID{m.Owner, m.From.Asset.Record(), m.To.Asset.Record()} {
			o.touching[id] = append(o.touching[id], m.ID)
		}
		for _, label := range m.Labels() {
			o.mentioning[label] = append(o.mentioning[label], m.ID)
		}
	}
	o.changes = append(o.changes, packed.Chunks(b.Changes)...)
	o.removedThrough = max(o.removedThrough, b.RemoveChangesThrough)
	for _, e := range b.Entries {
		if _, known := o.entries[e.Key]; !known {
			o.keys = append(o.keys, e.Key)
		}
		o.entries[e.Key] = bytes.Clone(e.Value)
	}
	return nil
}

func (o *Overlay) putRecords(records []*store.Record) {
	var text []byte
	current := new(page)
	for i, r := range records {
		was, is := o.records[r.ID], &record{Record: packed.PackRecord(r), labels: r.Labels(), page: current, start: len(text)}
		text = append(text, is.Fields...)
		is.Fields, is.end, o.records[r.ID] = nil, len(text), is
		if len(text) >= pageBytes || i == len(records)-1 {
			*current = bytes.Clone(snappy.Encode(nil, text))
			current, text = new(page), text[:0]
		}
		if o.postings != nil {
			o.unposted = append(o.unposted, is)
		}
		if was == nil || was.Parent != is.Parent {
			o.children[is.Parent] = append(o.children[is.Parent], is.ID)
		}
		if was == nil || was.Folded != is.Folded {
			o.named[is.Folded] = append(o.named[is.Folded], is.ID)
		}
		for _, label := range is.labels {
			if was == nil || !slices.Contains(was.labels, label) {
				o.labelled[label] = append(o.labelled[label], is.ID)
			}
		}
	}
}

func (o *Overlay) unpack(r *record, withFields bool) (_ *store.Record, err error) {
	if !withFields {
		return store.UnpackRecord(r.Head, nil)
	}
	if o.opened != r.page {
		if o.text, err = snappy.Decode(o.text[:cap(o.text)], *r.page); err != nil {
			return nil, err
		}
		o.opened = r.page
	}
	return store.UnpackRecord(r.Head, o.text[r.start:r.end])
}

// keysFrom returns in order the keys that are written under a prefix.
func (o *Overlay) keysFrom(prefix string) []string {
	// Sorting for every query would be quadratic where reads and writes alternate.
	if len(o.keys)-o.sortedKeys > 1024 {
		slices.Sort(o.keys)
		o.sortedKeys = len(o.keys)
	}
	first, _ := slices.BinarySearch(o.keys[:o.sortedKeys], prefix)
	end := first
	for end < o.sortedKeys && strings.HasPrefix(o.keys[end], prefix) {
		end++
	}
	keys := slices.Clone(o.keys[first:end])
	for _, key := range o.keys[o.sortedKeys:] {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
