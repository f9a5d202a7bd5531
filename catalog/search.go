package catalog

import (
	"context"
	"iter"

	"github.com/stocktake/stocktake/internal/search"
	"github.com/stocktake/stocktake/internal/stream"
)

// SearchOptions narrows a search. The zero value finds every hit.
type SearchOptions struct {
	// Kind and Status, unless empty, keep only such assets.
	Kind   Kind
	Status Status
	// Filter, unless empty, keeps only the assets that meet it.
	Filter Filter
	// Under, unless empty, keeps only the asset with this key and what lies beneath it.
	Under Key
	// Limit is the most to find; zero means all.
	Limit int
}

// Search yields the assets that match text, best first: an exact name before all
// else, and a table before a column of the same name. Deleted assets are never found.
//
// Every word must begin a word of the asset's name, of its source's comment or tags,
// or of what people wrote. Case, accents and punctuation do not matter, and
// snake_case, camelCase and digits are split. A column may take some of the words
// from the name of its table, and the words before a dot may name anything above
// the asset, as in sales.orders. A word also finds its plural, its singular and its
// synonyms in the glossary, and one typo is forgiven if nothing else matches.
// [Asset.Matched] says how each word was found.
//
// Conditions in the text, such as tag:pii or tier>1, filter as those of options do.
// With conditions and no words, it lists what meets them.
//
// It holds no transaction open while it yields, so the loop may write.
func (c *Catalog) Search(ctx context.Context, text string, options SearchOptions) iter.Seq2[Asset, error] {
	return stream.Of(options.Limit, func(emit func(Asset) error) error {
		return search.Run(ctx, c.engine(), text, search.Options(options), emit)
	})
}
