package lineage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// An Alias is a person's word on which system a connection means.
type Alias struct {
	// Alias is a name or a connection string, of which only the address is kept.
	Alias  string `json:"alias"`
	System string `json:"system"`
	// Database, unless empty, replaces the database that the caller names.
	Database string `json:"database,omitempty"`
	// Caller, unless empty, keeps the alias to one source.
	Caller string `json:"caller,omitempty"`

	SetBy catalog.Actor `json:"set_by,omitempty"`
	SetAt time.Time     `json:"set_at,omitzero"`

	// Names is set only in the answer of [Graph.SetAlias], and is zero if no link goes through the alias.
	Names NameCount `json:"names,omitzero"`
}

// A NameCount says how the different names that links call through a connection have fared.
type NameCount struct {
	Total    int `json:"total"`
	Resolved int `json:"resolved"`
}

// String says it in words.
func (n NameCount) String() string {
	switch {
	case n.Total == 0:
		return "no link goes through it yet"
	case n.Total == 1 && n.Resolved == 1:
		return "its 1 name resolved"
	case n.Total == 1:
		return "its 1 name did not resolve"
	}
	return fmt.Sprintf("%d of its %d names resolved", n.Resolved, n.Total)
}

func (a Alias) call() call { return call{a.Caller, catalog.Fold(a.Alias)} }

// countNames returns how the names that go through an alias have fared.
func countNames(ctx context.Context, v *engine.View, set Alias) (count NameCount, err error) {
	seen := map[string]bool{}
	err = eachCallIn(ctx, v, func(m *matcher, mention *catalog.Mention, name catalog.Name, found match) {
		if alias, ok := m.aliasFor(mention.Claimant, name); !ok || alias.call() != set.call() {
			return
		}
		if key := placeholderKey(name).String(); !seen[key] {
			seen[key] = true
			count.Total++
			if found.only() != nil {
				count.Resolved++
			}
		}
	})
	return count, err
}

const aliases = engine.Shelf[Alias]("aliases/")

// aliasName returns the form in which the alias list shows text.
func aliasName(text string) (string, error) {
	c, err := ParseConnection(text)
	if err == nil && len(c.String()) > model.MaxNameBytes/2 {
		err = catalog.Errorf(catalog.ErrInvalid, "an alias has at most %d bytes", model.MaxNameBytes/2)
	}
	return c.String(), err
}

// SetAlias defines an alias, resolves what it touches at once, and says how many names resolved.
// It refuses a second system for an alias that has one: remove the first.
func (g *Graph) SetAlias(ctx context.Context, alias Alias) (set Alias, err error) {
	err = g.core.Update(ctx, func(tx *engine.Tx) error {
		if set, err = SetAlias(ctx, tx, alias); err != nil {
			return err
		}
		set.Names, err = countNames(ctx, tx.View, set)
		return err
	})
	return set, err
}

// SetAlias is [Graph.SetAlias] within a transaction, and counts no names.
func SetAlias(ctx context.Context, tx *engine.Tx, alias Alias) (_ Alias, err error) {
	if err := tx.Require(ctx, catalog.Curate); err != nil {
		return Alias{}, err
	}
	if alias.Alias, err = aliasName(alias.Alias); err != nil {
		return Alias{}, err
	}
	if err := checkDeclared(ctx, tx, alias); err != nil {
		return Alias{}, err
	}
	name := alias.call().String()
	known, exists, err := aliases.Get(ctx, tx, name)
	switch {
	case err != nil:
		return Alias{}, err
	case exists && known.System != alias.System:
		return Alias{}, catalog.Errorf(catalog.ErrConflict,
			"the alias %s already means the system %s, and can mean only one: remove it first", known.Alias, known.System)
	case exists && known.Database == alias.Database:
		return known, nil
	}
	alias.SetBy, alias.SetAt, alias.Names = tx.Actor, tx.Now, NameCount{}
	tx.Audit("alias.set", alias.Alias, alias.System)
	if err := aliases.Put(tx, name, alias); err != nil {
		return Alias{}, err
	}
	return alias, resolveLabelled(ctx, tx, index.LabelCalling)
}

// declared holds the system of each source, which may not have been synced yet, by its code.
const declared = engine.Shelf[string]("declared/")

// Declare lets aliases name a source and its system before its first sync.
func Declare(tx *engine.Tx, source, system string) error { return declared.Put(tx, source, system) }

func checkDeclared(ctx context.Context, tx *engine.Tx, alias Alias) error {
	all, err := declared.List(ctx, tx, catalog.EntryQuery{})
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(all, func(s engine.Shelved[string]) bool { return s.Value == alias.System }):
		return catalog.Errorf(catalog.ErrNotFound, "there is no system %q: add a source for it first", alias.System)
	case alias.Caller != "" && !slices.ContainsFunc(all, func(s engine.Shelved[string]) bool { return s.Name == alias.Caller }):
		return catalog.Errorf(catalog.ErrNotFound, "there is no source %q to be the caller: give the code of one", alias.Caller)
	}
	return nil
}

// RemoveAlias removes the alias that was set for a caller, or for everyone if caller is
// empty, and resolves what it touched at once.
func (g *Graph) RemoveAlias(ctx context.Context, alias, caller string) error {
	return g.core.Write(ctx, catalog.Curate, func(tx *engine.Tx) error {
		alias, err := aliasName(alias)
		if err != nil {
			return err
		}
		set, err := aliases.All(ctx, tx)
		if err != nil {
			return err
		}
		set = slices.DeleteFunc(set, func(a Alias) bool { return catalog.Fold(a.Alias) != catalog.Fold(alias) })
		if len(set) == 1 && caller == "" {
			caller = set[0].Caller
		}
		if !slices.ContainsFunc(set, func(a Alias) bool { return a.Caller == caller }) {
			if len(set) > 0 {
				return catalog.Errorf(catalog.ErrNotFound,
					"the alias %s is set for other callers, such as %q: name the one you mean", alias, set[0].Caller)
			}
			return catalog.Errorf(catalog.ErrNotFound, "no alias %s is set", alias)
		}
		tx.Audit("alias.remove", alias, "")
		aliases.Remove(tx, call{caller, catalog.Fold(alias)}.String())
		return resolveLabelled(ctx, tx, index.LabelCalling)
	})
}

// Aliases returns the aliases that people have set.
func (g *Graph) Aliases(ctx context.Context) (set []Alias, err error) {
	err = g.core.Read(ctx, catalog.ViewAssets, func(v *engine.View) error {
		set, err = aliases.All(ctx, v)
		return err
	})
	return set, err
}
