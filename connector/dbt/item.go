package dbt

import (
	"cmp"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/flows"
	"github.com/stocktake/stocktake/scope"
)

// add puts a node in the snapshot, and returns what its SQL selects.
func (g *graph) add(n *node) selection {
	item := catalog.Item{Place: n.place, Kind: n.kind, Attributes: append(n.attributes,
		catalog.Attribute{Name: catalog.AttrOwner, Value: cmp.Or(n.owner, joined(g.owners[n.group]))},
		catalog.Attribute{Name: "relation", Value: n.quoted},
		catalog.Attribute{Name: "unique_id", Value: n.id},
		g.metaAttribute(n, "", n.meta),
	)}
	if n.quoted == "" && !n.table.IsZero() {
		// Older versions name the relation only once they have compiled the node.
		item.Attributes = slices.DeleteFunc(item.Attributes, func(a catalog.Attribute) bool { return a.Name == "relation" })
	}
	if n.kind == kindTest {
		item.NativeID = n.id // its place changes when another test takes the same name
	}
	var set flows.Set
	var self catalog.Name
	for _, parent := range n.parents {
		if parent.place != nil {
			set.Add(catalog.Name{Path: parent.place}, self)
		}
	}
	if n.kind != kindTest { // tests would crowd the lineage of every table
		for _, input := range n.inputs() {
			n.reads(&set, input.table)
		}
	}
	var selected selection
	item.ReferencesListed = !n.isSQL
	if n.sql != nil {
		selected, item.ReferencesListed = g.derive(n, &set)
	}
	item.TablesListed = !n.isSQL || selected.parsed
	item.Fields, item.FieldsListed = g.fields(n, selected)

	if n.kind == kindSource {
		pairs := make([]catalog.ColumnPair, len(item.Fields))
		for i, field := range item.Fields {
			pairs[i] = catalog.ColumnPair{From: field.Name, To: field.Name, Copy: true}
		}
		set.Define(n.table, self, pairs...)
		item.ReferencesListed = item.FieldsListed == scope.Complete
	} else if !n.table.IsZero() {
		set.Define(self, n.table)
	}
	item.References = set.References()
	g.into.Add(item)
	n.attributes, n.sql, n.documented, n.meta = nil, nil, nil, ""
	return selected
}

// inputs returns the parents that have tables, and those behind the ephemeral ones.
func (n *node) inputs() (inputs []*node) {
	seen := map[*node]bool{}
	for queue := slices.Clone(n.parents); len(queue) > 0; queue = queue[1:] {
		switch parent := queue[0]; {
		case seen[parent]:
		case !parent.table.IsZero():
			inputs = append(inputs, parent)
		case parent.kind == kindModel:
			queue = append(queue, parent.parents...)
		}
		seen[queue[0]] = true
	}
	return inputs
}

// reads draws a table into the node and, with the columns, into the table that the node builds.
func (n *node) reads(set *flows.Set, from catalog.Name, columns ...catalog.ColumnPair) {
	switch {
	case flows.Same(from, n.table): // an incremental model looks at what it built before
	case n.table.IsZero():
		set.Add(from, catalog.Name{}, columns...)
	default:
		set.Add(from, catalog.Name{})
		set.Add(from, n.table, columns...)
	}
}
