package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

func prune(e model.ListEdit, list []string) []string {
	return slices.DeleteFunc(list, func(s string) bool {
		return slices.Contains(e.Remove, s) || e.Clear && !slices.Contains(e.Add, s)
	})
}

func checkAnnotation(a *model.Annotation) error {
	if d := a.Description; d != nil && (len(*d) > model.MaxDescriptionBytes || !utf8.ValidString(*d)) {
		return model.Errorf(model.ErrInvalid, "a description must be UTF-8 text of at most %d bytes", model.MaxDescriptionBytes)
	}
	for _, label := range slices.Concat(a.Tags.Add, a.Owners.Add, a.Terms.Add) {
		if strings.TrimSpace(label) == "" || len(label) > model.MaxLabelBytes || !utf8.ValidString(label) {
			return model.Errorf(model.ErrInvalid, "a tag, owner or term must be UTF-8 text of 1 to %d bytes", model.MaxLabelBytes)
		}
	}
	return nil
}

// Annotate is Catalog.Annotate within a transaction.
func (tx *Tx) Annotate(ctx context.Context, key model.Key, edit model.Annotation, read ...model.Version) (model.Asset, error) {
	found, err := tx.LookupFor(ctx, key, model.Curate)
	if err = cmp.Or(err, checkAnnotation(&edit)); err != nil {
		return model.Asset{}, err
	}
	if err := found.Curation().Version().Check("what is written on "+found.Key.String(), read); err != nil {
		return model.Asset{}, err
	}
	changed, err := tx.edit(found, edit)
	if err != nil {
		return model.Asset{}, err
	}
	if changed {
		tx.Put(found.Record)
	}
	return found.Asset(found.Key), nil
}

// Annotated is what became of one edit among many.
type Annotated struct {
	Found, Changed bool
	// Err says why the edit was refused. The transaction must then not be committed.
	Err error
}

// AnnotateAll makes the edit at each key that has an asset, reading and writing each record once.
func (tx *Tx) AnnotateAll(ctx context.Context, keys []model.Key, edits []model.Annotation) ([]Annotated, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	if err := tx.RequireSomewhere(ctx, model.Curate); err != nil {
		return nil, err
	}
	ids, err := tx.Locate(ctx, keys)
	if err != nil {
		return nil, err
	}
	byRecord := map[model.ID][]int{}
	for i, id := range ids {
		byRecord[id.Record()] = append(byRecord[id.Record()], i)
	}
	results := make([]Annotated, len(keys))
	return results, tx.Each(ctx, slices.Sorted(maps.Keys(byRecord)), func(rec *store.Record, key model.Key) error {
		changed := false
		for _, i := range byRecord[rec.ID] {
			node, result := rec.Find(ids[i]), &results[i]
			found := Found{Node: node, Record: rec, Key: rec.KeyOf(node, key)}
			result.Found = true
			result.Err = cmp.Or(tx.RequireOver(ctx, found.Key, model.Curate), checkAnnotation(&edits[i]))
			if result.Err == nil {
				result.Changed, result.Err = tx.edit(found, edits[i])
			}
			changed = changed || result.Changed
		}
		if changed {
			tx.Put(rec)
		}
		return nil
	})
}

// edit changes and logs what is written on an asset, whose record the caller then puts.
func (tx *Tx) edit(found Found, edit model.Annotation) (changed bool, err error) {
	before := found.Curation()
	annotate(found.Node, edit, before)
	after := found.Curation()
	if max(len(after.Tags), len(after.Owners), len(after.Terms)) > model.MaxLabels {
		return false, model.Errorf(model.ErrInvalid,
			"an asset takes at most %d tags, owners or terms: remove some first", model.MaxLabels)
	}
	return tx.LogCuration(found.Node, found.Key, before, ""), nil
}

// LogCuration logs how what people wrote on an asset differs from before, and reports whether it does.
func (tx *Tx) LogCuration(n *store.Node, key model.Key, before model.Curation, reason string) (changed bool) {
	after := n.Curation()
	for _, field := range []struct{ name, before, after string }{
		{"description", before.Description, after.Description},
		{"tags", strings.Join(before.Tags, ", "), strings.Join(after.Tags, ", ")},
		{"owners", strings.Join(before.Owners, ", "), strings.Join(after.Owners, ", ")},
		{"terms", strings.Join(before.Terms, ", "), strings.Join(after.Terms, ", ")},
	} {
		if field.before != field.after {
			changed = true
			tx.Log(model.Line{
				Op: model.OpAnnotate, Key: key, Kind: n.Kind, Asset: n.ID, Field: field.name, Old: field.before, New: field.after, Reason: reason,
			})
		}
	}
	return changed
}

// annotate removes from every note, wherever it came from, and adds to the asset's own.
func annotate(n *store.Node, edit model.Annotation, before model.Curation) {
	own := model.Curation{Tags: edit.Tags.Add, Owners: edit.Owners.Add, Terms: edit.Terms.Add}
	describes := edit.Description != nil && *edit.Description != before.Description
	if describes {
		own.Description = *edit.Description
	}
	notes := n.Notes
	n.Notes = nil
	for _, note := range notes {
		if describes {
			note.Description = ""
		}
		note.Tags, note.Owners, note.Terms = prune(edit.Tags, note.Tags), prune(edit.Owners, note.Owners), prune(edit.Terms, note.Terms)
		n.AddNote(note)
	}
	n.AddNote(store.Note{Curation: own})
}
