package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/engine"
)

// Tags returns the tags that are defined or that assets have, ordered by name, with how many assets
// have each, written or inherited.
func (c *Catalog) Tags(ctx context.Context) ([]Tag, error) {
	tags, err := reading(ctx, c, func(v *engine.View) ([]Tag, error) { return v.DefinedTags(ctx) })
	if err != nil {
		return nil, err
	}
	counts, err := Count(c.List(ctx, nil, ListOptions{Recursive: true, Filter: Filter{{Field: "tag", Op: Has}}}))
	return withCounts(tags, counts.Tags, func(t *Tag) (*string, *int) { return &t.Name, &t.Count }), err
}

// Tag returns the tag with a name in any letter case, without its count. It fails with [ErrNotFound],
// and then suggests a near one.
func (c *Catalog) Tag(ctx context.Context, name string) (Tag, error) {
	return reading(ctx, c, func(v *engine.View) (Tag, error) { return v.Tag(ctx, name) })
}

// SetTag defines a tag, or replaces its definition, and returns it. Its patterns and its spreading hold
// at once, and write nothing on any asset. See [Version] for read.
func (c *Catalog) SetTag(ctx context.Context, tag Tag, read ...Version) (Tag, error) {
	return writing(ctx, c, func(tx *engine.Tx) (Tag, error) {
		defined, err := tx.SetTag(ctx, tag, read...)
		return defined.Value, err
	})
}

// RenameTag gives a tag a new name, or another letter case, on every asset. The old name stays as a
// synonym. It fails with [ErrConflict] if another tag has the new one.
func (c *Catalog) RenameTag(ctx context.Context, from, to string) (Tag, error) {
	return writing(ctx, c, func(tx *engine.Tx) (Tag, error) { return tx.RenameTag(ctx, from, to) })
}

// MergeTags makes one tag a synonym of another, which takes over its assets, synonyms, patterns and
// spreading, and its description if it has none.
func (c *Catalog) MergeTags(ctx context.Context, from, into string) (Tag, error) {
	return writing(ctx, c, func(tx *engine.Tx) (Tag, error) { return tx.MergeTags(ctx, from, into) })
}

// RemoveTag removes a tag, and returns how many assets it was taken off. Where a source gives it, it stays.
func (c *Catalog) RemoveTag(ctx context.Context, name string, options RemoveOptions) (assets int, err error) {
	return writing(ctx, c, func(tx *engine.Tx) (int, error) { return tx.RemoveTag(ctx, name, options.Force) })
}
