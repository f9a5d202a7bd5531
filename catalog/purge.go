package catalog

import (
	"context"
	"slices"
	"time"
)

// Purged counts what retention removed for good.
type Purged struct {
	Assets  int `json:"assets"`
	Changes int `json:"changes"`
}

// Purge removes the tombstones, history and activity that are older than
// Settings.RetentionDays. Every sync ends with it.
func (c *Catalog) Purge(ctx context.Context) (purged Purged, err error) {
	err = c.engine().Write(ctx, ManageAccess, func(tx *Tx) error {
		purged, err = tx.Purge(ctx)
		return err
	})
	return purged, err
}

// Purge is [Catalog.Purge] within a transaction, and checks no permission.
func (tx *Tx) Purge(ctx context.Context) (purged Purged, err error) {
	settings, err := tx.Settings(ctx)
	if err != nil || settings.RetentionDays == 0 {
		return Purged{}, err
	}
	cutoff := daysBefore(tx.Now, settings.RetentionDays)
	if purged.Assets, err = tx.purgeTombstones(ctx, cutoff); err != nil {
		return Purged{}, err
	}
	if err := tx.purgeActivity(ctx, cutoff); err != nil {
		return Purged{}, err
	}
	through := tx.counters[counterChanges]
	kept, err := tx.Changes(ctx, ChangeQuery{After: tx.counters[counterPurged], Since: cutoff, Limit: 1})
	if err != nil {
		return Purged{}, err
	}
	if len(kept) > 0 {
		through = kept[0].Cursor - 1
	}
	purged.Changes = int(through - tx.counters[counterPurged])
	if purged.Changes == 0 {
		return purged, nil
	}
	last, err := tx.Changes(ctx, ChangeQuery{After: through - 1, Limit: 1})
	if err != nil {
		return Purged{}, err
	}
	tx.counters[counterPurged] = through
	if len(last) > 0 {
		tx.counters[counterLastPurged] = last[0].Checked().Cursor
	}
	if err := tx.buffer.flush(); err != nil {
		return Purged{}, err
	}
	return purged, tx.buffer.write(&Batch{RemoveChangesThrough: through})
}

func (tx *Tx) purgeTombstones(ctx context.Context, cutoff time.Time) (assets int, err error) {
	ids, err := tx.Labelled(ctx, StatusLabel(Deleted))
	if err != nil {
		return 0, err
	}
	expired := func(n Node) bool { return n.Tombstone != nil && n.Tombstone.At.Before(cutoff) }
	// Nothing is deleted before what it holds, so no child outlives its parent here.
	var removed []ID
	err = tx.Each(ctx, ids, func(rec *Record, _ Key) error {
		before := len(rec.Fields)
		if expired(rec.Node) {
			assets += 1 + before
			removed = append(removed, rec.ID)
			return nil
		}
		rec.Fields = slices.DeleteFunc(rec.Fields, expired)
		if len(rec.Fields) < before {
			assets += before - len(rec.Fields)
			tx.Put(rec)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for page := range slices.Chunk(removed, PageSize) {
		mentions, err := tx.MentionsOf(ctx, page)
		if err != nil {
			return 0, err
		}
		for _, m := range mentions {
			if _, ownerGoes := slices.BinarySearch(removed, m.Owner); ownerGoes || m.Owner == 0 {
				tx.putMention(m.ID, nil)
			}
		}
	}
	for _, id := range removed {
		tx.Remove(id)
	}
	return assets, nil
}
