package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on what people write.
const (
	MaxDescriptionBytes = 1 << 20
	MaxLabelBytes       = 500  // of a tag, an owner or a term
	MaxLabels           = 1000 // tags, owners or terms on one asset
)

// An Annotation is an edit to what people wrote about an asset.
type Annotation struct {
	// Description replaces the description unless it is nil; "" removes it.
	Description *string `json:"description,omitempty"`
	// Tags, Owners and Terms edit those lists.
	Tags   ListEdit `json:"tags,omitzero"`
	Owners ListEdit `json:"owners,omitzero"`
	Terms  ListEdit `json:"terms,omitzero"`
}

// A ListEdit changes a set of tags, owners or terms.
type ListEdit struct {
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
	// Clear removes all that is not in Add.
	Clear bool `json:"clear,omitempty"`
}

func (e ListEdit) prune(list []string) []string {
	return slices.DeleteFunc(list, func(s string) bool {
		return slices.Contains(e.Remove, s) || e.Clear && !slices.Contains(e.Add, s)
	})
}

func (a *Annotation) check() error {
	if d := a.Description; d != nil && (len(*d) > MaxDescriptionBytes || !utf8.ValidString(*d)) {
		return Errorf(ErrInvalid, "a description must be UTF-8 text of at most %d bytes", MaxDescriptionBytes)
	}
	for _, label := range slices.Concat(a.Tags.Add, a.Owners.Add, a.Terms.Add) {
		if strings.TrimSpace(label) == "" || len(label) > MaxLabelBytes || !utf8.ValidString(label) {
			return Errorf(ErrInvalid, "a tag, owner or term must be UTF-8 text of 1 to %d bytes", MaxLabelBytes)
		}
	}
	return nil
}

// Version returns the version of what people wrote. An [Asset] has that of its curation, so no
// sync changes it.
func (c Curation) Version() Version {
	c.Unknown = ""
	return VersionOf(c)
}

// Annotate edits what people wrote about the asset at key, and returns the asset. See [Version]
// for read.
func (c *Catalog) Annotate(ctx context.Context, key Key, edit Annotation, read ...Version) (asset Asset, err error) {
	err = c.engine().Update(ctx, func(tx *Tx) error {
		asset, err = tx.Annotate(ctx, key, edit, read...)
		return err
	})
	return asset, err
}

// Annotate is [Catalog.Annotate] within a transaction.
func (tx *Tx) Annotate(ctx context.Context, key Key, edit Annotation, read ...Version) (Asset, error) {
	found, err := tx.lookupFor(ctx, key, Curate)
	if err = cmp.Or(err, edit.check()); err != nil {
		return Asset{}, err
	}
	before := found.Curation()
	if err := before.Version().Check("what is written on "+found.Key.String(), read); err != nil {
		return Asset{}, err
	}
	found.annotate(edit, before)
	after := found.Curation()
	if max(len(after.Tags), len(after.Owners), len(after.Terms)) > MaxLabels {
		return Asset{}, Errorf(ErrInvalid, "an asset takes at most %d tags, owners or terms: remove some first", MaxLabels)
	}
	if tx.LogCuration(found.Node, found.Key, before, "") {
		tx.Put(found.Record)
	}
	return found.Asset(found.Key), nil
}

// LogCuration logs how what people wrote on an asset differs from before, and reports whether it does.
func (tx *Tx) LogCuration(n *Node, key Key, before Curation, reason string) (changed bool) {
	after := n.Curation()
	for _, field := range []struct{ name, before, after string }{
		{"description", before.Description, after.Description},
		{"tags", strings.Join(before.Tags, ", "), strings.Join(after.Tags, ", ")},
		{"owners", strings.Join(before.Owners, ", "), strings.Join(after.Owners, ", ")},
		{"terms", strings.Join(before.Terms, ", "), strings.Join(after.Terms, ", ")},
	} {
		if field.before != field.after {
			changed = true
			tx.Log(Line{
				Op: OpAnnotate, Key: key, Kind: n.Kind, Asset: n.ID, Field: field.name, Old: field.before, New: field.after, Reason: reason,
			})
		}
	}
	return changed
}

// annotate removes from every note, wherever it came from, and adds to the asset's own.
func (n *Node) annotate(edit Annotation, before Curation) {
	own := Curation{Tags: edit.Tags.Add, Owners: edit.Owners.Add, Terms: edit.Terms.Add}
	describes := edit.Description != nil && *edit.Description != before.Description
	if describes {
		own.Description = *edit.Description
	}
	for i := range n.Notes {
		note := &n.Notes[i]
		if describes {
			note.Description = ""
		}
		note.Tags, note.Owners, note.Terms = edit.Tags.prune(note.Tags), edit.Owners.prune(note.Owners), edit.Terms.prune(note.Terms)
	}
	n.Notes = slices.DeleteFunc(n.Notes, func(note Note) bool { return note.isEmpty() })
	n.AddNote(Note{Curation: own.merge(Curation{})})
}
