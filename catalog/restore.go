package catalog

import "context"

// Restore brings back a deleted asset, with its curation and links, together with
// what was deleted inside it at the same time. If its source still lacks it, it comes
// back missing, and held so that the next sync does not delete it again.
func (c *Catalog) Restore(ctx context.Context, key Key) (asset Asset, err error) {
	err = c.engine().Update(ctx, func(tx *Tx) error {
		if err := tx.RequireSomewhere(ctx, DeleteAssets); err != nil {
			return err
		}
		found, err := tx.lookup(ctx, key, func(n *Node) bool { return n.Status == Deleted })
		if err != nil {
			return err
		}
		if found.Node == nil {
			if found, err = tx.Lookup(ctx, key); err == nil {
				err = Errorf(ErrConflict, "%s is not deleted: it is %s", found.Key, found.Status)
			}
			return err
		}
		if err := tx.RequireOver(ctx, found.Key, DeleteAssets); err != nil {
			return err
		}
		if err := tx.Restore(ctx, found, HoldRestored); err != nil {
			return err
		}
		loaded, err := tx.Load(ctx, found.ID)
		if err == nil {
			asset = loaded.Node(found.ID).Asset(found.Key)
		}
		return err
	})
	return asset, err
}

// Restore is [Catalog.Restore] within a transaction, and checks no permission. What its source
// still lacks gets the hold.
func (tx *Tx) Restore(ctx context.Context, top Found, hold Holds) error {
	deletion := top.Tombstone.Deletion
	wanted := map[ID]bool{}
	err := tx.within(ctx, top, func(n *Node) bool {
		if n.Tombstone != nil && n.Tombstone.Deletion == deletion {
			wanted[n.ID] = true
		}
		return false
	})
	if err != nil {
		return err
	}
	ids, err := tx.RecordsIn(ctx, top)
	if err != nil {
		return err
	}
	// It needs a place to stand, so deleted ancestors come back too, alone.
	for node := top.Record.Find(top.Parent); node != nil; node = top.Record.Find(node.Parent) {
		wanted[node.ID] = true
	}
	for id := top.Record.Parent; id != 0; id = tx.locations[id].Parent {
		wanted[id], ids = true, append(ids, id)
	}

	var lines []Line
	var back []ID
	err = tx.Each(ctx, ids, func(rec *Record, key Key) error {
		swept := rec.Sweep(key, func(n *Node) (Line, bool) {
			return Line{Op: OpRestore}, wanted[n.ID] && n.unbury(hold)
		})
		if len(swept) > 0 {
			lines, back = append(lines, swept...), append(back, rec.ID)
			rec.NoteAbsentFields()
			tx.Touch(rec.Names()...)
			tx.Put(rec)
		}
		return nil
	})
	if err != nil {
		return err
	}
	tx.Log(ByCause(lines)...)
	return tx.Retire(ctx, back, false)
}

// unbury reports whether the asset was deleted.
func (n *Node) unbury(hold Holds) bool {
	if n.Status != Deleted {
		return false
	}
	n.Status, n.Tombstone = Present, nil
	if _, absent := n.Absence(); absent {
		n.Status = Missing
		n.hold(hold)
	}
	return true
}

// hold adds a hold to an asset that every claimant finds absent.
func (n *Node) hold(hold Holds) {
	for _, claim := range n.Claims {
		claim.Absence.Holds |= hold
	}
}
