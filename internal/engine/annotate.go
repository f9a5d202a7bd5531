package engine

import (
	"cmp"
	"context"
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
	before := found.Curation()
	if err := before.Version().Check("what is written on "+found.Key.String(), read); err != nil {
		return model.Asset{}, err
	}
	annotate(found.Node, edit, before)
	after := found.Curation()
	if max(len(after.Tags), len(after.Owners), len(after.Terms)) > model.MaxLabels {
		return model.Asset{}, model.Errorf(model.ErrInvalid, "an asset takes at most %d tags, owners or terms: remove some first", model.MaxLabels)
	}
	if tx.LogCuration(found.Node, found.Key, before, "") {
		tx.Put(found.Record)
	}
	return found.Asset(found.Key), nil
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
