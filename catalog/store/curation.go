package store

import (
	"cmp"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/sets"
)

func isBlank(c model.Curation) bool {
	return c.Description == "" && len(c.Tags)+len(c.Owners)+len(c.Terms) == 0 && c.Unknown == ""
}

// mergeCuration returns c with what other adds. Callers see to it that only one has a description,
// but where stored notes have two, both are shown.
func mergeCuration(c model.Curation, other model.Curation) model.Curation {
	description := cmp.Or(c.Description, other.Description)
	if other.Description != "" && other.Description != description {
		description += "\n\n" + other.Description
	}
	return model.Curation{
		Description: description,
		Tags:        sets.Union(c.Tags, other.Tags),
		Owners:      sets.Union(c.Owners, other.Owners),
		Terms:       sets.Union(c.Terms, other.Terms),
		Unknown:     c.Unknown + other.Unknown,
	}
}

// A Note is curation together with where it was written.
type Note struct {
	model.Curation
	// Via is empty for what was written on the asset itself. Otherwise it is the
	// key of the placeholder it was written on, and the note moves on if that
	// placeholder comes to resolve elsewhere.
	Via string `json:"via,omitempty"`
}

// Curation merges the notes of the asset. Its lists are never nil.
func (n *Node) Curation() model.Curation {
	all := mergeCuration(model.Curation{}, model.Curation{})
	for _, note := range n.Notes {
		all = mergeCuration(all, note.Curation)
	}
	return all
}

// AddNote merges note with the one that came the same way, if any.
func (n *Node) AddNote(note Note) {
	if isBlank(note.Curation) {
		return
	}
	i, found := slices.BinarySearchFunc(n.Notes, note.Via, func(n Note, via string) int { return cmp.Compare(n.Via, via) })
	if found {
		n.Notes[i].Curation = mergeCuration(n.Notes[i].Curation, note.Curation)
	} else {
		note.Curation = mergeCuration(note.Curation, model.Curation{}) // which orders its lists
		n.Notes = slices.Insert(n.Notes, i, note)
	}
}

// Undescribe removes the asset's description, and leaves the rest of what people wrote.
func (n *Node) Undescribe() {
	for i := range n.Notes {
		n.Notes[i].Description = ""
	}
	n.Notes = slices.DeleteFunc(n.Notes, func(note Note) bool { return isBlank(note.Curation) })
}

// TakeNote removes and returns what came by way of via.
func (n *Node) TakeNote(via string) model.Curation {
	i := slices.IndexFunc(n.Notes, func(note Note) bool { return note.Via == via })
	if i < 0 {
		return model.Curation{}
	}
	taken := n.Notes[i].Curation
	n.Notes = slices.Delete(n.Notes, i, i+1)
	return taken
}
