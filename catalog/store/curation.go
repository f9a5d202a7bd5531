package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/sets"
)

func isBlank(c model.Curation) bool {
	return c.Description == "" && c.Unknown == "" &&
		len(c.Tags)+len(c.Owners)+len(c.Terms)+len(c.Properties)+len(c.StoppedTags) == 0
}

// mergeCuration returns c with what other adds. Callers see to it that only one has a description,
// but where stored notes have two, both are shown. Of two values of a property, that of c stays.
func mergeCuration(c model.Curation, other model.Curation) model.Curation {
	description := cmp.Or(c.Description, other.Description)
	if other.Description != "" && other.Description != description {
		description += "\n\n" + other.Description
	}
	var properties model.Properties
	if len(c.Properties)+len(other.Properties) > 0 {
		properties = model.Properties{}
		maps.Copy(properties, other.Properties)
		maps.Copy(properties, c.Properties)
	}
	var stopped []string
	for _, tag := range sets.Union(c.StoppedTags, other.StoppedTags) {
		if !sets.HasFold(c.Tags, tag) && !sets.HasFold(other.Tags, tag) { // one that is written is not stopped
			stopped = append(stopped, tag)
		}
	}
	return model.Curation{
		Description: description,
		Properties:  properties,
		StoppedTags: stopped,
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

// Curation merges the notes of the asset. Its tags, owners and terms are never nil.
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

// EditNotes lets edit change a copy of each note, and drops those that it leaves blank.
func (n *Node) EditNotes(edit func(*model.Curation)) {
	notes := n.Notes
	n.Notes = nil
	for _, note := range notes {
		note.Curation = mergeCuration(note.Curation, model.Curation{})
		edit(&note.Curation)
		n.AddNote(note)
	}
}

// Contested returns what a and b both have with different values, as b has it: the description, and
// properties. These cannot be merged, as lists can.
func Contested(a, b model.Curation) (ofB model.Curation) {
	if a.Description != "" && a.Description != b.Description {
		ofB.Description = b.Description
	}
	for name, value := range b.Properties {
		if other, has := a.Properties[name]; has && other != value {
			if ofB.Properties == nil {
				ofB.Properties = model.Properties{}
			}
			ofB.Properties[name] = value
		}
	}
	return ofB
}

// Unset removes from the asset the description if c has one, and the properties that c has.
func (n *Node) Unset(c model.Curation) {
	n.EditNotes(func(note *model.Curation) {
		if c.Description != "" {
			note.Description = ""
		}
		for name := range c.Properties {
			delete(note.Properties, name)
		}
	})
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
