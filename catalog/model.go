package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Model is the metamodel of a catalogue: its kinds of asset, their attributes, and
// the types of link between them.
type Model struct {
	Kinds     []KindType     `json:"kinds"`
	Relations []RelationType `json:"relations"`
}

// A KindType is a kind of asset in the model.
type KindType struct {
	Name Kind `json:"name"`
	// Attributes are the read-only ones that sources bring. A sync adds a kind or
	// an attribute when it first sees it.
	Attributes []string `json:"attributes,omitempty"`
}

// A RelationType is a type of link in the model.
type RelationType struct {
	Name Relation `json:"name"`
	// Words are what sources and people call it, such as "derives from".
	Words []string `json:"words,omitempty"`
	// From and To are the kinds that it joins. Empty means any.
	From Kind `json:"from,omitempty"`
	To   Kind `json:"to,omitempty"`
	// Lineage is set if walks follow it, with data moving from From to To.
	Lineage bool `json:"lineage,omitempty"`
}

const storedModel = Shelf[Model]("model/")

func builtInModel() Model {
	model := Model{Relations: []RelationType{
		{Name: Flows, Words: []string{"flows to", "feeds"}, Lineage: true},
		{Name: References, Words: []string{"refers to"}},
	}}
	for _, kind := range builtinKinds() {
		model.Kinds = append(model.Kinds, KindType{Name: kind})
	}
	return model
}

// Relation returns the named relation type.
func (m Model) Relation(name Relation) (RelationType, bool) {
	i := slices.IndexFunc(m.Relations, func(r RelationType) bool { return r.Name == name })
	if i < 0 {
		return RelationType{}, false
	}
	return m.Relations[i], true
}

// Joins reports whether the relation can hold a link between these kinds.
func (r RelationType) Joins(from, to Kind) bool {
	return (r.From == "" || r.From == from) && (r.To == "" || r.To == to)
}

// Called reports whether word is the relation's name or one of its words, whatever
// the case and the separators.
func (r RelationType) Called(word string) bool {
	plain := func(s string) string {
		return strings.Join(strings.FieldsFunc(Fold(s), func(r rune) bool { return r == ' ' || r == '_' || r == '-' }), " ")
	}
	return slices.ContainsFunc(append([]string{string(r.Name)}, r.Words...), func(w string) bool { return plain(w) == plain(word) })
}

// Fitting returns the relation types that could hold a link between these kinds:
// those made for them, or if there are none, those that join anything.
func (m Model) Fitting(from, to Kind) []RelationType {
	fitting := slices.DeleteFunc(slices.Clone(m.Relations), func(r RelationType) bool { return !r.Joins(from, to) })
	general := func(r RelationType) bool { return r.From == "" && r.To == "" }
	if particular := slices.DeleteFunc(slices.Clone(fitting), general); len(particular) > 0 {
		return particular
	}
	return fitting
}

func (m Model) relationBetween(name Relation, from, to Kind) (Relation, error) {
	var names []string
	for _, r := range m.Relations {
		if r.Joins(from, to) {
			if r.Called(string(cmp.Or(name, Flows))) {
				return r.Name, nil
			}
			names = append(names, string(r.Name))
		}
	}
	return "", Errorf(ErrInvalid, "no relation %q joins a %s to a %s: use one of %s", name, from, to, strings.Join(names, ", "))
}

// Lacks returns the part of other that m does not have.
func (m Model) Lacks(other Model) Model {
	var lacking Model
	for _, kind := range other.Kinds {
		i := slices.IndexFunc(m.Kinds, func(k KindType) bool { return k.Name == kind.Name })
		if i >= 0 {
			kind.Attributes = slices.DeleteFunc(slices.Clone(kind.Attributes), func(a string) bool {
				return slices.Contains(m.Kinds[i].Attributes, a)
			})
		}
		if i < 0 || len(kind.Attributes) > 0 {
			lacking.Kinds = append(lacking.Kinds, kind)
		}
	}
	for _, relation := range other.Relations {
		if _, known := m.Relation(relation.Name); !known {
			lacking.Relations = append(lacking.Relations, relation)
		}
	}
	return lacking
}

// IsZero reports whether the model has nothing in it.
func (m Model) IsZero() bool { return len(m.Kinds)+len(m.Relations) == 0 }

// Model returns the catalogue's metamodel.
func (v *View) Model(ctx context.Context) (Model, error) {
	model, found, err := storedModel.Get(ctx, v, "all")
	if !found {
		model = builtInModel()
	}
	return model, err
}

// Model returns the catalogue's metamodel.
func (c *Catalog) Model(ctx context.Context) (model Model, err error) {
	err = c.engine().Read(ctx, ViewAssets, func(v *View) error {
		model, err = v.Model(ctx)
		return err
	})
	return model, err
}

// ExtendModel adds the kinds, attributes and relation types that the model lacks, and
// returns them. What it has stays as it is. Links that were waiting for a relation
// are placed if they now can be.
func (c *Catalog) ExtendModel(ctx context.Context, more Model) (added Model, err error) {
	err = c.engine().Write(ctx, ChangeModel, func(tx *Tx) error {
		added, err = tx.ExtendModel(ctx, more)
		if !added.IsZero() {
			tx.Audit("model.extend", "", fmt.Sprintf("%d kinds, %d relation types", len(added.Kinds), len(added.Relations)))
		}
		return err
	})
	return added, err
}

// ExtendModel is [Catalog.ExtendModel] within a transaction, and checks no permission.
func (tx *Tx) ExtendModel(ctx context.Context, more Model) (Model, error) {
	model, err := tx.Model(ctx)
	if err != nil {
		return Model{}, err
	}
	added := model.Lacks(more)
	if added.IsZero() {
		return added, nil
	}
	for _, kind := range added.Kinds {
		i, known := slices.BinarySearchFunc(model.Kinds, kind.Name, func(k KindType, name Kind) int { return cmp.Compare(k.Name, name) })
		if kind.Name == "" {
			return Model{}, Errorf(ErrInvalid, "a kind needs a name")
		} else if !known {
			model.Kinds = slices.Insert(model.Kinds, i, KindType{Name: kind.Name})
		}
		model.Kinds[i].Attributes = union(model.Kinds[i].Attributes, kind.Attributes)
	}
	for _, relation := range added.Relations {
		if _, twice := model.Relation(relation.Name); twice || relation.Name == "" {
			return Model{}, Errorf(ErrInvalid, "a relation type needs a name of its own, not %q", relation.Name)
		}
		model.Relations = append(model.Relations, relation)
	}
	if len(added.Relations) > 0 {
		if err := tx.TouchMentions(ctx, LabelWaiting); err != nil {
			return Model{}, err
		}
	}
	return added, storedModel.Put(tx, "all", model)
}

// checkKind keeps a mistyped kind from passing for one of which there is nothing. It takes the empty one.
func (v *View) checkKind(ctx context.Context, kind Kind) error {
	if kind == "" {
		return nil
	}
	model, err := v.Model(ctx)
	return cmp.Or(err, checkKnown("kind", kind, model.Kinds, func(k KindType) Kind { return k.Name }))
}

// checkRelation is checkKind for a relation.
func (v *View) checkRelation(ctx context.Context, relation Relation) error {
	if relation == "" || relation == Calls || relation == Joins {
		return nil
	}
	model, err := v.Model(ctx)
	return cmp.Or(err, checkKnown("relation", relation, model.Relations, func(r RelationType) Relation { return r.Name }))
}

func checkKnown[N ~string, T any](what string, name N, types []T, nameOf func(T) N) error {
	var names []string
	for _, t := range types {
		if nameOf(t) == name {
			return nil
		}
		names = append(names, string(nameOf(t)))
	}
	return Errorf(ErrInvalid, "the model has no %s %q: use one of %s", what, name, strings.Join(names, ", "))
}
