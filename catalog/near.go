package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/filter"
)

// A NearMiss is a tag, a term, an owner or a field that the catalogue does not have, and one like it that it has.
type NearMiss struct {
	// Field is tag, term, owner or field.
	Field string `json:"field"`
	Typed string `json:"typed"`
	Meant string `json:"meant"`
}

func (n NearMiss) String() string {
	return "there is no " + n.Field + " " + n.Typed + ": did you mean " + n.Meant + "?"
}

// NearMisses returns the tags, terms, owners and fields in a filter that may be mistyped, or are only synonyms.
// Ask when a filter keeps nothing, or before writing a label that may be new.
func (c *Catalog) NearMisses(ctx context.Context, conditions Filter) ([]NearMiss, error) {
	return reading(ctx, c, func(v *engine.View) (misses []NearMiss, _ error) {
		for _, condition := range conditions {
			field, meant, err := v.Meant(ctx, condition.Field, condition.Value)
			if err != nil {
				return nil, err
			}
			if meant != "" {
				misses = append(misses, NearMiss{field, condition.Value, meant})
			}
			if meant, err = filter.MeantField(ctx, v, condition.Field); err != nil {
				return nil, err
			} else if meant != "" {
				misses = append(misses, NearMiss{"field", condition.Field, meant})
			}
		}
		return misses, nil
	})
}
