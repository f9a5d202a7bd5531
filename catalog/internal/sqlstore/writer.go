package sqlstore

import (
	"context"

	"github.com/stocktake/stocktake/catalog"
)

type reader struct{ *tx }

type writer struct {
	reader
	index postingBuffer
	// lastMention, once it has been read, is at least the greatest id among the mentions.
	lastMention *int64
}

func (w *writer) Write(ctx context.Context, b *catalog.Batch) error {
	if len(b.Records)+len(b.RemoveRecords)+len(b.Mentions)+len(b.RemoveMentions) > 0 {
		if err := w.claimIndex(ctx); err != nil {
			return w.check(ctx, err)
		}
	}
	for _, write := range []func(context.Context, *catalog.Batch) error{
		w.writeRecords, w.writeMentions, w.appendChanges, w.removeChanges, w.writeEntries,
	} {
		if err := write(ctx, b); err != nil {
			return w.check(ctx, err)
		}
	}
	return w.ready(ctx)
}
