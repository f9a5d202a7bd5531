package inherit

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
)

// Description returns the one that an asset inherits, if people gave it none.
func (r *Resolver) Description(of engine.Found) (_ model.Inherited, inherits bool) {
	if written(of.Node).Description != "" {
		return model.Inherited{}, false
	}
	if own, described := r.ownDescription(of); described {
		return own, true
	}
	origin, exists := r.known[r.describedOriginal(of.ID)]
	if !exists {
		return model.Inherited{}, false
	}
	own, _ := r.ownDescription(origin)
	own.Via, own.Path = model.ViaCopy, r.pathOf(origin.ID, of, r.original)
	return own, true
}

// describedOriginal follows the copies up from a field that has no description to one that has, or gives zero.
func (r *Resolver) describedOriginal(id model.ID) (origin model.ID) {
	var copies []model.ID
	for r.original(id) != 0 {
		if earlier, met := r.origins[id]; met {
			origin = earlier
			break
		}
		r.origins[id], copies = 0, append(copies, id) // which is the answer if they run in a circle
		original, exists := r.known[r.original(id)]
		if !exists {
			break
		}
		id = original.ID
		if _, described := r.ownDescription(original); described {
			origin = id
			break
		}
	}
	for _, id := range copies {
		r.origins[id] = origin
	}
	return origin
}

// ownDescription returns what people wrote, the source's comment or what a definition says, in that order.
func (r *Resolver) ownDescription(of engine.Found) (_ model.Inherited, described bool) {
	said := func(found engine.Found, via model.Inheritance) model.Inherited {
		text := written(found.Node).Description
		if text == "" {
			text = found.Attributes().Get(model.AttrDescription)
		}
		return model.Inherited{Field: model.FieldDescription, Value: text, From: found.Key, Via: via}
	}
	if own := said(of, model.ViaSource); own.Value != "" {
		return own, true
	}
	for _, definer := range r.definers(of) {
		if defined := said(definer, model.ViaDefinition); defined.Value != "" {
			return defined, true
		}
	}
	return model.Inherited{}, false
}

// original returns the field that all of another's lineage says it is a plain copy of, or zero.
func (r *Resolver) original(id model.ID) model.ID {
	sources := r.sources[id]
	if len(sources) == 0 || slices.ContainsFunc(sources, func(s source) bool { return !s.copy || s.id != sources[0].id }) {
		return 0
	}
	return sources[0].id
}

// traceCopies makes known the originals of undescribed fields, and theirs in turn.
func (r *Resolver) traceCopies(ctx context.Context, assets []engine.Found) error {
	for len(assets) > 0 {
		var undescribed []engine.Found
		for _, found := range assets {
			if !isField(found) || r.copied[found.ID] {
				continue
			}
			if _, described := r.ownDescription(found); !described {
				undescribed = append(undescribed, found)
			}
		}
		if err := r.loadSources(ctx, undescribed); err != nil {
			return err
		}
		var originals []model.ID
		for _, found := range undescribed {
			if original := r.original(found.ID); original != 0 && !r.copied[found.ID] {
				r.copied[found.ID] = true
				originals = append(originals, original)
			}
		}
		var err error
		if assets, err = r.learn(ctx, originals); err != nil {
			return err
		}
		if err := r.loadDefinitions(ctx, assets); err != nil {
			return err
		}
	}
	return nil
}
