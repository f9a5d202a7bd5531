package packed

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// A Reader is a [store.Reader] that lets its caller see values as they are stored.
type Reader interface {
	// DigestedRecords is Records, with the [Digest] of the answer.
	DigestedRecords(ctx context.Context, q store.RecordQuery) ([]*store.Record, Digest, error)
	// DigestOfRecords gives that digest alone.
	DigestOfRecords(ctx context.Context, q store.RecordQuery) (Digest, error)
	// PackedMentions visits, in any order, those that a query with this From and To selects. data is
	// good until visit returns.
	PackedMentions(ctx context.Context, from, to []model.ID, visit func(data []byte) error) error
}

// A Digest sums up packed values, in order.
type Digest uint64

// Add adds a value, or one part of it.
func (d *Digest) Add(data []byte) { *d = Digest(xxh3.HashSeed(data, uint64(*d))) }

// A Writer is a [store.Writer] that takes batches that are packed already.
type Writer interface {
	WritePacked(ctx context.Context, b *Batch) error
}

// A Batch is a [store.Batch] in the form in which it is stored. It is right only while the records
// that it replaces or removes are as they were when it was packed.
type Batch struct {
	Records  []Record
	Postings Postings
	Changes  []Chunk
	// Rest has neither records to put nor changes.
	Rest store.Batch
}

// A Record is a packed [store.Record], with what a store finds it by.
type Record struct {
	ID, Parent   model.ID
	Name, Folded string
	Head, Fields []byte
	// Replaces is set if a record with its id is stored.
	Replaces bool
}

// Pack packs a batch, given the terms of the stored records that it replaces or removes. The
// result shares the mentions and the entries of b.
func Pack(b *store.Batch, had map[model.ID][]store.Term) *Batch {
	p := &Batch{Records: make([]Record, len(b.Records)), Postings: Postings{}, Changes: Chunks(b.Changes), Rest: *b}
	p.Rest.Records, p.Rest.Changes = nil, nil
	for _, id := range b.RemoveRecords {
		p.Postings.Change(id, had[id], nil)
	}
	var has []store.Term
	for i, r := range b.Records {
		terms, stored := had[r.ID]
		p.Records[i] = PackRecord(r)
		p.Records[i].Replaces = stored
		has = r.AppendTerms(has[:0])
		p.Postings.Change(r.ID, terms, has)
	}
	return p
}

// PackRecord packs one record.
func PackRecord(r *store.Record) Record {
	name := strings.Clone(r.Name)
	head, fields := r.Pack()
	return Record{ID: r.ID, Parent: r.Parent, Name: name, Folded: model.Fold(name), Head: head, Fields: fields}
}

// Detached returns b with mentions and entries of its own.
func (b *Batch) Detached() (_ *Batch, err error) {
	own := *b
	rest := &own.Rest
	rest.RemoveRecords = slices.Clone(rest.RemoveRecords)
	rest.RemoveMentions = slices.Clone(rest.RemoveMentions)
	rest.Mentions, rest.Entries = slices.Clone(rest.Mentions), slices.Clone(rest.Entries)
	for i, m := range rest.Mentions {
		if rest.Mentions[i], err = store.UnpackMention(m.Pack()); err != nil {
			return nil, err
		}
	}
	for i, entry := range rest.Entries {
		rest.Entries[i].Value = slices.Clone(entry.Value)
	}
	return &own, nil
}

// Unpack returns the batch that b was made from.
func (b *Batch) Unpack() (*store.Batch, error) {
	plain := b.Rest
	for _, r := range b.Records {
		record, err := store.UnpackRecord(r.Head, r.Fields)
		if err != nil {
			return nil, err
		}
		plain.Records = append(plain.Records, record)
	}
	for _, chunk := range b.Changes {
		changes, err := store.UnpackChanges(chunk.Data)
		if err != nil {
			return nil, err
		}
		plain.Changes = append(plain.Changes, changes...)
	}
	return &plain, nil
}

// Write hands b to a store, unpacked if the store needs that.
func (b *Batch) Write(ctx context.Context, to store.Writer) error {
	if direct, ok := to.(Writer); ok {
		return direct.WritePacked(ctx, b)
	}
	plain, err := b.Unpack()
	if err != nil {
		return err
	}
	return to.Write(ctx, plain)
}

// Postings holds edits to the index by term, in the order in which they were made.
type Postings map[string]*[]Posting

// A Posting is a record and its weight under a term. A weight of zero removes it.
type Posting int64

// Ordinal returns that of the record's id.
func (p Posting) Ordinal() int64 { return int64(p >> 8) }

// Weight returns the weight.
func (p Posting) Weight() uint8 { return uint8(p) }

// Change notes the difference between the terms that a record had and has.
func (p Postings) Change(id model.ID, had, has []store.Term) {
	if slices.Equal(had, has) {
		return
	}
	set := func(term string, weight uint8) {
		edits := p[term]
		if edits == nil {
			edits = new([]Posting)
			p[strings.Clone(term)] = edits
		}
		*edits = append(*edits, Posting(id.Ordinal()<<8|int64(weight)))
	}
	var gone map[string]uint8
	if len(had) > 0 {
		gone = make(map[string]uint8, len(had))
	}
	for _, term := range had {
		gone[term.Text] = term.Weight
	}
	for _, term := range has {
		if gone[term.Text] != term.Weight {
			set(term.Text, term.Weight)
		}
		delete(gone, term.Text)
	}
	for term := range gone {
		set(term, 0)
	}
}

// A Chunk is changes that follow each other, as [store.PackChanges] gives them.
type Chunk struct {
	Last model.Serial
	// Latest is the greatest of their times, in microseconds.
	Latest int64
	// Records are those that the changes speak of, sorted.
	Records []model.ID
	Data    []byte
}

// changesPerChunk weighs the cost of a row against that of unpacking a whole chunk
// for the history of one asset.
const changesPerChunk = 512

// Chunks packs changes.
func Chunks(all []model.Change) (chunks []Chunk) {
	for changes := range slices.Chunk(all, changesPerChunk) {
		chunk := Chunk{Last: changes[len(changes)-1].Cursor, Latest: math.MinInt64, Data: store.PackChanges(changes)}
		for i := range changes {
			c := &changes[i]
			chunk.Latest = max(chunk.Latest, c.At.UnixMicro())
			for _, id := range [...]model.ID{c.Asset.Record(), c.Other.Record()} {
				if id != 0 && (len(chunk.Records) == 0 || id != chunk.Records[len(chunk.Records)-1]) {
					chunk.Records = append(chunk.Records, id)
				}
			}
		}
		slices.Sort(chunk.Records)
		chunk.Records = slices.Compact(chunk.Records)
		chunks = append(chunks, chunk)
	}
	return chunks
}

// Matches reports whether a change meets the conditions of a query.
func Matches(q store.ChangeQuery, c *model.Change) bool {
	return c.Cursor > q.After && !c.At.Before(q.Since) &&
		(q.Record == 0 || c.Asset.Record() == q.Record || c.Other.Record() == q.Record)
}
