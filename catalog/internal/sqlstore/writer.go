package sqlstore

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/packed"
)

type reader struct{ *tx }

type writer struct {
	reader
	index postingBuffer
	// lastMention, once the index is open, is at least the greatest id among the mentions.
	lastMention int64
}

// recordsPerStep bounds the memory that a batch of any size takes to write.
const recordsPerStep = 1024

func (w *writer) Write(ctx context.Context, b *catalog.Batch) error {
	var steps []catalog.Batch
	for ids := range slices.Chunk(b.RemoveRecords, recordsPerStep) {
		steps = append(steps, catalog.Batch{RemoveRecords: ids})
	}
	for records := range slices.Chunk(b.Records, recordsPerStep) {
		steps = append(steps, catalog.Batch{Records: records})
	}
	rest := *b
	rest.Records, rest.RemoveRecords = nil, nil
	for _, step := range append(steps, rest) {
		had, err := w.storedTerms(ctx, &step)
		if err == nil {
			err = w.WritePacked(ctx, packed.Pack(&step, had))
		}
		if err != nil {
			return w.check(ctx, err)
		}
	}
	return nil
}

// WritePacked implements [packed.Writer].
func (w *writer) WritePacked(ctx context.Context, b *packed.Batch) error {
	if len(b.Records)+len(b.Rest.RemoveRecords)+len(b.Rest.Mentions)+len(b.Rest.RemoveMentions) > 0 {
		if err := w.claimIndex(ctx); err != nil {
			return w.check(ctx, err)
		}
	}
	for _, write := range []func(context.Context, *packed.Batch) error{w.writeRecords, w.appendChanges} {
		if err := write(ctx, b); err != nil {
			return w.check(ctx, err)
		}
	}
	for _, write := range []func(context.Context, *catalog.Batch) error{w.writeMentions, w.removeChanges, w.writeEntries} {
		if err := write(ctx, &b.Rest); err != nil {
			return w.check(ctx, err)
		}
	}
	return w.ready(ctx)
}
