package catalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
)

// A Deletion counts what came of a request to delete.
type Deletion struct {
	Deleted int `json:"deleted"`
	// Refused counts the assets that stay because something inside them does.
	Refused int `json:"refused"`
	// Denied counts those that the actor may not delete.
	Denied int `json:"denied"`
	// Awaiting counts those that wait for approval. Request is the one raised for them,
	// unless earlier ones cover them all.
	Awaiting int    `json:"awaiting"`
	Request  Serial `json:"request,omitzero"`
	// Spared counts the assets of an approved request that had returned.
	Spared int `json:"spared,omitempty"`
	// Kept names what is refused, denied or awaiting.
	Kept []Kept `json:"kept,omitempty"`
}

// Kept is an asset that a deletion left. What stays inside it for the same reason is not named
// again, and a list of them ends at a thousand.
type Kept struct {
	Key    Key    `json:"key"`
	Kind   Kind   `json:"kind"`
	Reason string `json:"reason"`
}

const maxKept = 1000

// A keptList makes such a list, from assets that come after their parents.
type keptList struct {
	named   []Kept
	reasons map[ID]string
}

func (l *keptList) add(rec *Record, own Key, n *Node, reason string) {
	if len(l.named) == maxKept {
		return
	}
	if l.reasons == nil {
		l.reasons = map[ID]string{}
	}
	if l.reasons[n.ID] = reason; l.reasons[n.Parent] != reason {
		l.named = append(l.named, Kept{Key: rec.KeyOf(n, own), Kind: n.Kind, Reason: reason})
	}
}

// Delete deletes the asset at key and all that it holds, whatever their status. They
// can be restored, and a source that still shows them revives them.
func (c *Catalog) Delete(ctx context.Context, key Key) (done Deletion, err error) {
	err = c.engine().Update(ctx, func(tx *Tx) error {
		found, err := tx.lookupFor(ctx, key, DeleteAssets)
		if err == nil && len(found.Claims) > 0 {
			err = tx.RequireOver(ctx, found.Key, DeleteHarvested)
		}
		if err != nil {
			return err
		}
		if found.Status == Referenced {
			return Errorf(ErrConflict, "%s is a placeholder: it goes by itself once no link names it", found.Key)
		}
		var ids []ID
		err = tx.within(ctx, found, func(n *Node) bool {
			ids = append(ids, n.ID)
			return false
		})
		if err == nil {
			done, err = tx.Delete(ctx, ids, "deleted by hand")
		}
		return err
	})
	return done, err
}

// within calls visit with an asset and everything inside it, and writes the records
// for which visit reports a change.
func (tx *Tx) within(ctx context.Context, top Found, visit func(*Node) bool) error {
	ids, err := tx.RecordsIn(ctx, top)
	if err != nil {
		return err
	}
	return tx.Each(ctx, ids, func(rec *Record, key Key) error {
		changed := false
		for node := range rec.Nodes() {
			if top.ID == top.Record.ID || top.Key.Contains(rec.KeyOf(node, key)) {
				changed = visit(node) || changed
			}
		}
		if changed {
			tx.Put(rec)
		}
		return nil
	})
}

// RecordsIn returns the ids of the record of an asset and of all records beneath it.
func (v *View) RecordsIn(ctx context.Context, top Found) ([]ID, error) {
	ids := []ID{top.Record.ID}
	if top.ID != top.Record.ID {
		return ids, nil
	}
	err := v.Descend(ctx, []ID{top.ID}, func(rec *Record) bool {
		ids = append(ids, rec.ID)
		return true
	})
	return ids, err
}

// Delete is the one road by which assets go, for a policy, a clear or a person. It
// deletes exactly the assets given, columns included, and leaves tombstones. One that
// the actor may not delete, that waits for approval or a proposal, or that has a surviving child stays,
// marked if it is absent. The reason is for assets that have none of their own for being absent.
func (tx *Tx) Delete(ctx context.Context, ids []ID, reason string) (Deletion, error) {
	return tx.delete(ctx, ids, reason, false)
}

func (tx *Tx) delete(ctx context.Context, ids []ID, reason string, approved bool) (Deletion, error) {
	if len(ids) == 0 {
		return Deletion{}, nil
	}
	d := &deleter{Tx: tx, doomed: slices.Sorted(slices.Values(ids)), kept: map[ID]bool{}}
	d.tombstone = Tombstone{At: tx.Now, By: tx.Actor, Deletion: tx.Next("deletions"), Reason: reason}
	levels, err := d.levels(ctx)
	if err == nil && !approved {
		err = d.screen(ctx, levels)
	}
	if err != nil {
		return Deletion{}, err
	}
	// Deepest first, so that what survives inside a parent is known by its turn.
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(levels))) {
		for page := range slices.Chunk(levels[depth], PageSize) {
			if err := d.deletePage(ctx, page); err != nil {
				return Deletion{}, err
			}
		}
	}
	tx.Log(ByCause(d.lines)...)
	if done := d.done; done.Deleted+done.Denied > 0 || done.Request != 0 {
		tx.Audit("assets.delete", tx.Source, fmt.Sprintf(
			"%s: %d deleted, %d not allowed, %d waiting for approval, %d kept for what they hold",
			reason, done.Deleted, done.Denied, done.Awaiting, done.Refused))
	}
	d.done.Kept = d.left.named
	return d.done, tx.Retire(ctx, d.gone, true)
}

type deleter struct {
	*Tx
	doomed    []ID        // sorted
	kept      map[ID]bool // those of them that screening took out
	tombstone Tombstone
	done      Deletion
	left      keptList
	lines     []Line
	gone      []ID // records
}

// recordsOf returns the records that hold the assets, whose ids are sorted.
func recordsOf(ids []ID) (records []ID) {
	for _, id := range ids {
		if len(records) == 0 || records[len(records)-1] != id.Record() {
			records = append(records, id.Record())
		}
	}
	return records
}

// levels groups the records concerned by their depth.
func (d *deleter) levels(ctx context.Context) (map[int][]ID, error) {
	levels := map[int][]ID{}
	for page := range slices.Chunk(recordsOf(d.doomed), PageSize) {
		heads, err := d.Records(ctx, RecordQuery{IDs: page})
		if err == nil {
			err = d.place(ctx, heads...)
		}
		if err != nil {
			return nil, err
		}
		for _, head := range heads {
			depth := len(d.RecordKey(head.ID))
			levels[depth] = append(levels[depth], head.ID)
		}
	}
	return levels, nil
}

func (d *deleter) deletePage(ctx context.Context, page []ID) error {
	occupied := map[ID]bool{}
	err := d.Descend(ctx, page, func(child *Record) bool {
		occupied[child.Parent] = occupied[child.Parent] || child.Status != Deleted
		return false
	})
	if err != nil {
		return err
	}
	return d.Each(ctx, page, func(rec *Record, key Key) error {
		for i := len(rec.Fields) - 1; i >= 0; i-- {
			field := &rec.Fields[i]
			absence, _ := field.Absence()
			stays := occupied[field.ID] || d.kept[field.ID] || absence.Holds&HoldProposal != 0 || !d.isDoomed(field)
			if stays && field.Status != Deleted {
				occupied[field.Parent] = true
			}
		}
		lines := rec.Sweep(key, func(n *Node) (Line, bool) { return d.fate(rec, key, n, occupied[n.ID]) })
		if len(lines) == 0 {
			return nil
		}
		if lines[0].Asset == rec.ID {
			d.gone = append(d.gone, rec.ID)
		}
		d.lines = append(d.lines, lines...)
		rec.NoteAbsentFields()
		d.Touch(rec.Names()...)
		d.Put(rec)
		return nil
	})
}

func (d *deleter) isDoomed(n *Node) bool {
	_, doomed := slices.BinarySearch(d.doomed, n.ID)
	return doomed && n.Status != Deleted && n.Status != Referenced
}

func (d *deleter) fate(rec *Record, own Key, n *Node, occupied bool) (Line, bool) {
	if !d.isDoomed(n) {
		return Line{}, false
	}
	absence, absent := n.Absence()
	line := Line{Op: OpDelete, Reason: cmp.Or(absence.Reason, d.tombstone.Reason), Breaking: n.Status == Present}
	proposed := absence.Holds&HoldProposal != 0
	if occupied || proposed || d.kept[n.ID] {
		if !d.kept[n.ID] {
			reason := "it holds something that stays"
			if proposed {
				reason = HoldProposal.String()
			}
			d.done.Refused++
			d.left.add(rec, own, n, reason)
		}
		if !absent || n.Status == Missing {
			return Line{}, false
		}
		n.Status, line.Op = Missing, OpMissing
		return line, true
	}
	d.done.Deleted++
	tombstone := d.tombstone
	n.Status, n.Tombstone = Deleted, &tombstone
	return line, true
}

// NoteAbsentFields brings the record's own claims in line with its fields. A claim
// whose source still shows a deleted field loses its digest, so that the next sync
// looks at the record and revives the field.
func (r *Record) NoteAbsentFields() {
	for i := range r.Claims {
		own := &r.Claims[i]
		own.AbsentFields = false
		for j := range r.Fields {
			switch claim, deleted := r.Fields[j].Claim(own.Source), r.Fields[j].Status == Deleted; {
			case claim == nil:
			case claim.Absence != nil && !deleted:
				own.AbsentFields = true
			case claim.Absence == nil && deleted:
				own.Digest = 0
			}
		}
	}
}
