package stitch

import (
	"context"
	"slices"
	"time"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/address"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// An Alias is the stored form of a person's word on which system a connection means.
type Alias struct {
	Alias    string      `json:"alias"`
	System   string      `json:"system"`
	Database string      `json:"database,omitempty"`
	Caller   string      `json:"caller,omitempty"`
	SetBy    model.Actor `json:"set_by,omitempty"`
	SetAt    time.Time   `json:"set_at,omitzero"`
}

func (a Alias) call() call { return call{a.Caller, model.Fold(a.Alias)} }

// Is reports whether both are for the same connection and caller.
func (a Alias) Is(other Alias) bool { return a.call() == other.call() }

const aliases = engine.Shelf[Alias]("aliases/")

// aliasName returns the form in which the alias list shows text.
func aliasName(text string) (string, error) {
	c, err := address.Parse(text)
	if err == nil && len(c.String()) > model.MaxNameBytes/2 {
		err = model.Errorf(model.ErrInvalid, "an alias has at most %d bytes", model.MaxNameBytes/2)
	}
	return c.String(), err
}

// checked returns the alias as it is stored.
func (a Alias) checked() (_ Alias, err error) {
	if a.Alias, err = aliasName(a.Alias); err != nil {
		return Alias{}, err
	}
	if a.System == "" {
		return Alias{}, model.Errorf(model.ErrInvalid, "the alias %s names no system", a.Alias)
	}
	return a, nil
}

// SetAlias defines an alias, and resolves what it touches.
func SetAlias(ctx context.Context, tx *engine.Tx, alias Alias) (Alias, error) {
	alias, _, err := NewAliasSetter(tx).Set(ctx, alias)
	if err != nil {
		return Alias{}, err
	}
	return alias, Resolver{}.Resolve(ctx, tx, nil)
}

// An AliasSetter defines any number of aliases, and leaves it to a [Resolver] to resolve what they
// touch. Sources must not change once it has set the first.
type AliasSetter struct {
	tx *engine.Tx
	// known is nil until the first is set.
	known            map[call]Alias
	sources, systems map[string]bool
	touched          bool
}

// NewAliasSetter reads nothing yet.
func NewAliasSetter(tx *engine.Tx) *AliasSetter { return &AliasSetter{tx: tx} }

func (s *AliasSetter) read(ctx context.Context) error {
	if s.known != nil {
		return nil
	}
	all, err := declared.List(ctx, s.tx, store.EntryQuery{})
	if err != nil {
		return err
	}
	s.known, s.sources, s.systems = map[call]Alias{}, map[string]bool{}, map[string]bool{}
	for _, source := range all {
		s.sources[source.Name], s.systems[source.Value] = true, true
	}
	set, err := aliases.All(ctx, s.tx)
	for _, alias := range set {
		s.known[alias.call()] = alias
	}
	return err
}

// Set returns the alias as it is stored, and as it was.
func (s *AliasSetter) Set(ctx context.Context, alias Alias) (set, before Alias, err error) {
	tx := s.tx
	if err := tx.Require(ctx, model.Curate); err != nil {
		return set, before, err
	}
	if alias, err = alias.checked(); err != nil {
		return set, before, err
	}
	if err := s.read(ctx); err != nil {
		return set, before, err
	}
	before, exists := s.known[alias.call()]
	switch {
	case !s.systems[alias.System]:
		return set, before, model.Errorf(model.ErrNotFound, "there is no system %q: add a source for it first", alias.System)
	case alias.Caller != "" && !s.sources[alias.Caller]:
		return set, before, model.Errorf(model.ErrNotFound,
			"there is no source %q to be the caller: give the code of one", alias.Caller)
	case exists && before.System != alias.System:
		return set, before, errTaken(before)
	case exists && before.Database == alias.Database:
		return before, before, nil
	}
	alias.SetBy, alias.SetAt = tx.Actor, tx.Now
	tx.Audit("alias.set", alias.Alias, alias.System)
	s.known[alias.call()] = alias
	if err := aliases.Put(tx, alias.call().String(), alias); err != nil || s.touched {
		return alias, before, err
	}
	s.touched = true
	return alias, before, tx.TouchMentions(ctx, index.LabelCalling)
}

func errTaken(known Alias) error {
	return model.Errorf(model.ErrConflict,
		"the alias %s already means the system %s, and can mean only one: remove it first", known.Alias, known.System)
}

// declared holds the system of each source, which may not have been synced yet, by its code.
const declared = engine.Shelf[string]("declared/")

// Declare lets aliases name a source and its system before its first sync.
func Declare(tx *engine.Tx, source, system string) error { return declared.Put(tx, source, system) }

// Declared reports whether a source has been given the system.
func Declared(ctx context.Context, tx *engine.Tx, system string) (bool, error) {
	systems, err := declared.All(ctx, tx)
	return slices.Contains(systems, system), err
}

// RemoveAlias removes the alias that was set for a caller, and resolves what it touched.
func RemoveAlias(ctx context.Context, tx *engine.Tx, alias, caller string) error {
	alias, err := aliasName(alias)
	if err != nil {
		return err
	}
	set, err := aliases.All(ctx, tx)
	if err != nil {
		return err
	}
	set = slices.DeleteFunc(set, func(a Alias) bool { return model.Fold(a.Alias) != model.Fold(alias) })
	if len(set) == 1 && caller == "" {
		caller = set[0].Caller
	}
	if !slices.ContainsFunc(set, func(a Alias) bool { return a.Caller == caller }) {
		if len(set) > 0 {
			return model.Errorf(model.ErrNotFound,
				"the alias %s is set for other callers, such as %q: name the one you mean", alias, set[0].Caller)
		}
		return model.Errorf(model.ErrNotFound, "no alias %s is set", alias)
	}
	tx.Audit("alias.remove", alias, "")
	aliases.Remove(tx, call{caller, model.Fold(alias)}.String())
	return resolveLabelled(ctx, tx, index.LabelCalling)
}

// Aliases returns the aliases that people have set.
func Aliases(ctx context.Context, v *engine.View) ([]Alias, error) { return aliases.All(ctx, v) }
