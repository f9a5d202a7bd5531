package engine

import (
	"context"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// The prefixes of the entries in which package harvest keeps each source, and the ids of its runs.
const (
	SourcesPrefix = "sources/"
	RunsOfPrefix  = "runs-of/"
)

// CheckSource fails unless code is empty or that of a source which exists or, as its runs show, once did.
// So a misspelt code does not pass for a source that has nothing.
func (v *View) CheckSource(ctx context.Context, code string) error {
	if code == "" {
		return nil
	}
	if !storable(code) || strings.ContainsAny(code, "/:@=") {
		// It may be a URL given in the wrong place, with its password.
		return model.Errorf(model.ErrNotFound, "there is no such source: give its code, not its URL")
	}
	for _, q := range []store.EntryQuery{{Keys: []string{SourcesPrefix + code}}, {Prefix: RunsOfPrefix + code + "/"}} {
		q.Limit, q.KeysOnly = 1, true
		if found, err := v.Entries(ctx, q); err != nil || len(found) > 0 {
			return err
		}
	}
	return model.Errorf(model.ErrNotFound, "there is no source %q: list the sources to see their codes", code)
}
