package lineage

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/stitch"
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

// ParseTarget reads what an alias is to mean, written as SYSTEM or SYSTEM.DATABASE with the
// quoting of a key.
func ParseTarget(text string) (system, database string, err error) {
	key, err := catalog.ParseKey(strings.TrimSpace(text))
	if err != nil || len(key) == 0 || len(key) > 2 {
		return "", "", catalog.Errorf(catalog.ErrInvalid,
			"an alias means a system or one of its databases: write SYSTEM or SYSTEM.DATABASE")
	}
	return key[0], strings.Join(key[1:], ""), nil
}

// Target returns the key of the system or database that the alias means.
func (a Alias) Target() catalog.Key {
	if a.Database == "" {
		return catalog.Key{a.System}
	}
	return catalog.Key{a.System, a.Database}
}

func (a Alias) stored() stitch.Alias {
	return stitch.Alias{Alias: a.Alias, System: a.System, Database: a.Database, Caller: a.Caller}
}

func aliasOf(a stitch.Alias) Alias {
	return Alias{Alias: a.Alias, System: a.System, Database: a.Database, Caller: a.Caller, SetBy: a.SetBy, SetAt: a.SetAt}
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

// SetAlias defines an alias, resolves what it touches at once, and says how many names resolved.
// It refuses a second system for an alias that has one: remove the first.
func (g *Graph) SetAlias(ctx context.Context, alias Alias) (set Alias, err error) {
	err = g.core.Update(ctx, func(tx *engine.Tx) error {
		stored, err := stitch.SetAlias(ctx, tx, alias.stored())
		if err != nil {
			return err
		}
		set = aliasOf(stored)
		seen := map[string]bool{}
		return stitch.EachCalled(ctx, tx.View, func(called stitch.Called) {
			if called.Alias.Is(stored) && !seen[called.Written] {
				seen[called.Written] = true
				set.Names.Total++
				if called.Fits {
					set.Names.Resolved++
				}
			}
		})
	})
	return set, err
}

// RemoveAlias removes the alias that was set for a caller, or for everyone if caller is
// empty, and resolves what it touched at once.
func (g *Graph) RemoveAlias(ctx context.Context, alias, caller string) error {
	return g.core.Write(ctx, catalog.Curate, func(tx *engine.Tx) error {
		return stitch.RemoveAlias(ctx, tx, alias, caller)
	})
}

// Aliases returns the aliases that people have set.
func (g *Graph) Aliases(ctx context.Context) (set []Alias, err error) {
	err = g.core.Read(ctx, catalog.ViewAssets, func(v *engine.View) error {
		stored, err := stitch.Aliases(ctx, v)
		for _, alias := range stored {
			if branches := v.Branches(); branches == nil || branches.Sees(catalog.Key{alias.System}) {
				set = append(set, aliasOf(alias))
			}
		}
		return err
	})
	return set, err
}
