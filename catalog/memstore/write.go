package memstore

import (
	"bytes"
	"context"
	"iter"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
)

type writer struct{ *state }

func (w writer) Write(ctx context.Context, b *catalog.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, id := range b.RemoveRecords {
		w.removeRecord(id)
	}
	for _, r := range b.Records {
		w.removeRecord(r.ID)
		w.addRecord(r)
	}
	for _, id := range b.RemoveMentions {
		w.removeMention(id)
	}
	for _, m := range b.Mentions {
		w.removeMention(m.ID)
		w.mentions.set(w.version, key{id: int64(m.ID)}, m.Pack())
		for index, k := range w.mentionKeys(m) {
			index.set(w.version, k, struct{}{})
		}
	}
	for i, c := range b.Changes {
		w.changes.set(w.version, key{id: int64(c.Cursor)}, store.PackChanges(b.Changes[i:i+1]))
		for _, k := range historyKeys(c) {
			w.history.set(w.version, k, struct{}{})
		}
	}
	w.removeChangesThrough(b.RemoveChangesThrough)
	for _, e := range b.Entries {
		if e.Value == nil {
			w.entries.remove(w.version, key{text: e.Key})
		} else {
			w.entries.set(w.version, key{text: e.Key}, bytes.Clone(e.Value))
		}
	}
	return nil
}

func (w writer) addRecord(r *catalog.Record) {
	id := int64(r.ID)
	head, fields := r.Pack()
	w.records.set(w.version, key{id: id}, packedRecord{head, fields})
	w.children.set(w.version, key{int64(r.Parent), r.Name, id}, struct{}{})
	w.names.set(w.version, key{text: catalog.Fold(r.Name), id: id}, struct{}{})
	for _, term := range r.Terms() {
		w.terms.set(w.version, key{text: term.Text, id: id}, term.Weight)
	}
}

func (w writer) removeRecord(recordID catalog.ID) {
	id := int64(recordID)
	r := w.record(id, true)
	if r == nil {
		return
	}
	w.records.remove(w.version, key{id: id})
	w.children.remove(w.version, key{int64(r.Parent), r.Name, id})
	w.names.remove(w.version, key{text: catalog.Fold(r.Name), id: id})
	for _, term := range r.Terms() {
		w.terms.remove(w.version, key{text: term.Text, id: id})
	}
}

func (w writer) removeMention(id catalog.Serial) {
	if m := w.mention(int64(id)); m != nil {
		w.mentions.remove(w.version, key{id: int64(id)})
		for index, k := range w.mentionKeys(m) {
			index.remove(w.version, k)
		}
	}
}

// mentionKeys yields each index that holds m, with its key there.
func (w writer) mentionKeys(m *catalog.Mention) iter.Seq2[*tree[struct{}], key] {
	return func(yield func(*tree[struct{}], key) bool) {
		id := int64(m.ID)
		for role, asset := range map[string]catalog.ID{roleOwner: m.Owner, roleFrom: m.From.Asset, roleTo: m.To.Asset} {
			if !yield(&w.touching, key{int64(asset.Record()), role, id}) {
				return
			}
		}
		for _, label := range m.Labels() {
			if !yield(&w.labels, key{text: label, id: id}) {
				return
			}
		}
	}
}

func (w writer) removeChangesThrough(cursor catalog.Serial) {
	var doomed []catalog.Change
	for k := range w.changes.from(key{}) {
		if k.id > int64(cursor) {
			break
		}
		doomed = append(doomed, w.change(k.id))
	}
	for _, c := range doomed {
		w.changes.remove(w.version, key{id: int64(c.Cursor)})
		for _, k := range historyKeys(c) {
			w.history.remove(w.version, k)
		}
	}
}

func historyKeys(c catalog.Change) (keys []key) {
	for _, asset := range []catalog.ID{c.Asset, c.Other} {
		if asset != 0 {
			keys = append(keys, key{group: int64(asset.Record()), id: int64(c.Cursor)})
		}
	}
	return keys
}
