package inherit

import (
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/internal/sets"
)

// Tags returns those that an asset inherits, and that people have neither written nor stopped on it.
func (r *Resolver) Tags(of engine.Found) []model.Inherited {
	tags := r.givenTags(of)
	for _, arrived := range r.arrivals[of.ID] {
		if arrived.hops > 0 {
			path := r.pathOfTag(of, arrived.tag)
			tags = append(tags, model.Inherited{
				Field: model.FieldTags, Value: arrived.tag, From: path[0], Via: model.ViaLineage, Path: path,
			})
		}
	}
	return tags
}

// RuledTags returns the tags that an asset would inherit by a pattern or, if they spread, from another
// asset, whether or not its source gives it them too.
func (r *Resolver) RuledTags(of engine.Found) (tags []string) {
	tags = r.matching(of)
	for _, tag := range r.definedTags(nil, of) {
		if r.spreading[tag.Value] {
			tags = append(tags, tag.Value)
		}
	}
	for _, arrived := range r.arrivals[of.ID] {
		if arrived.hops > 0 || r.fedWith(of, arrived.tag) {
			tags = append(tags, arrived.tag)
		}
	}
	return slices.DeleteFunc(sets.UniqueFold(tags), func(tag string) bool { return r.refuses(of, tag) })
}

func (r *Resolver) fedWith(of engine.Found, tag string) bool {
	return slices.ContainsFunc(r.upstreamOf(of), func(from model.ID) bool { return r.arrival(from, tag) != nil })
}

// AllTags returns the names of the tags that an asset has, written or inherited.
func (r *Resolver) AllTags(of engine.Found) []string {
	names := r.ownTags(of)
	for _, arrived := range r.arrivals[of.ID] {
		names = append(names, arrived.tag)
	}
	return names
}

// ownTags returns the names of the tags that an asset has without lineage.
func (r *Resolver) ownTags(of engine.Found) []string {
	names := r.named(written(of.Node).Tags)
	for _, tag := range r.givenTags(of) {
		names = append(names, tag.Value)
	}
	return names
}

// givenTags returns those that come from the source, a definition or a pattern.
func (r *Resolver) givenTags(of engine.Found) (tags []model.Inherited) {
	tags = addLabels(tags, model.FieldTags, r.named(index.SourceTags(of.Attributes())), of.Key, model.ViaSource)
	tags = r.definedTags(tags, of)
	tags = addLabels(tags, model.FieldTags, r.matching(of), of.Key, model.ViaPattern)
	return slices.DeleteFunc(tags, func(tag model.Inherited) bool { return r.refuses(of, tag.Value) })
}

// refuses reports whether an asset has a tag written on it, or stopped on it or on its definition.
func (r *Resolver) refuses(of engine.Found, tag string) bool {
	own := written(of.Node)
	return r.among(own.Tags, tag) || r.among(own.StoppedTags, tag) ||
		slices.ContainsFunc(r.definers(of), func(definer engine.Found) bool {
			return r.among(written(definer.Node).StoppedTags, tag)
		})
}

// definedTags adds those that the definitions of an asset have.
func (r *Resolver) definedTags(tags []model.Inherited, of engine.Found) []model.Inherited {
	for _, definer := range r.definers(of) {
		said := slices.Concat(written(definer.Node).Tags, index.SourceTags(definer.Attributes()))
		tags = addLabels(tags, model.FieldTags, r.named(said), definer.Key, model.ViaDefinition)
	}
	return tags
}
