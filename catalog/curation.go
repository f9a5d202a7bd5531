package catalog

import (
	"cmp"
	"slices"
)

// Curation is what people wrote about an asset. No sync ever changes it.
type Curation struct {
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Owners      []string `json:"owners"`
	Terms       []string `json:"terms"` // glossary terms

	Unknown Unknown `json:"unknown,omitempty" hidden:"true"`
}

func (c Curation) isEmpty() bool {
	return c.Description == "" && len(c.Tags)+len(c.Owners)+len(c.Terms) == 0 && c.Unknown == ""
}

// merge returns c with what other adds. Callers see to it that only one has a description,
// but where stored notes have two, both are shown.
func (c Curation) merge(other Curation) Curation {
	description := cmp.Or(c.Description, other.Description)
	if other.Description != "" && other.Description != description {
		description += "\n\n" + other.Description
	}
	return Curation{
		Description: description,
		Tags:        union(c.Tags, other.Tags),
		Owners:      union(c.Owners, other.Owners),
		Terms:       union(c.Terms, other.Terms),
		Unknown:     c.Unknown + other.Unknown,
	}
}

// union returns the sorted set of both lists, which is never nil.
func union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}

// A Note is curation together with where it was written.
type Note struct {
	Curation
	// Via is empty for what was written on the asset itself. Otherwise it is the
	// key of the placeholder it was written on, and the note moves on if that
	// placeholder comes to resolve elsewhere.
	Via string `json:"via,omitempty"`
}

// Curation merges the notes of the asset. Its lists are never nil.
func (n *Node) Curation() Curation {
	all := Curation{}.merge(Curation{})
	for _, note := range n.Notes {
		all = all.merge(note.Curation)
	}
	return all
}

// AddNote merges note with the one that came the same way, if any.
func (n *Node) AddNote(note Note) {
	if note.isEmpty() {
		return
	}
	i, found := slices.BinarySearchFunc(n.Notes, note.Via, func(n Note, via string) int { return cmp.Compare(n.Via, via) })
	if found {
		n.Notes[i].Curation = n.Notes[i].merge(note.Curation)
	} else {
		n.Notes = slices.Insert(n.Notes, i, note)
	}
}

// Undescribe removes the asset's description, and leaves the rest of what people wrote.
func (n *Node) Undescribe() {
	for i := range n.Notes {
		n.Notes[i].Description = ""
	}
	n.Notes = slices.DeleteFunc(n.Notes, func(note Note) bool { return note.isEmpty() })
}

// TakeNote removes and returns what came by way of via.
func (n *Node) TakeNote(via string) Curation {
	i := slices.IndexFunc(n.Notes, func(note Note) bool { return note.Via == via })
	if i < 0 {
		return Curation{}
	}
	taken := n.Notes[i].Curation
	n.Notes = slices.Delete(n.Notes, i, i+1)
	return taken
}
