package engine

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// hiddenCode stands in for SQL or a formula that may name what the actor may not view.
const hiddenCode = "(hidden)"

// longestQuoted is more bytes than a server allows in the name of a database or a schema.
const longestQuoted = 1024

// ConcealCode takes any code out of a line. No links show what the code before or after a change names.
func ConcealCode(line *model.Line) {
	for _, text := range []*string{&line.Old, &line.New} {
		if *text != "" && isCode(line.Field) {
			*text = hiddenCode
		}
	}
}

// WithoutCode returns a copy of the attributes with any code taken out.
func WithoutCode(attributes model.Attributes) model.Attributes {
	attributes = slices.Clone(attributes)
	for i := range attributes {
		if isCode(attributes[i].Name) {
			attributes[i].Value = hiddenCode
		}
	}
	return attributes
}

// isCode reports whether an attribute holds code, or else names other assets.
func isCode(attribute string) bool {
	switch attribute {
	case model.AttrDefinition, model.AttrUses, model.AttrGeneratedAs, "formula", "base_object":
		return true
	}
	return false
}

// code yields the attributes of a record and its fields that hold code, whoever said them.
func code(rec *store.Record) iter.Seq[*model.Attribute] {
	return func(yield func(*model.Attribute) bool) {
		among := func(said model.Attributes) bool {
			for i := range said {
				if isCode(said[i].Name) && !yield(&said[i]) {
					return false
				}
			}
			return true
		}
		for node := range rec.Nodes() {
			for i := range node.Claims {
				if !among(node.Claims[i].Attributes) {
					return
				}
			}
			for i := range node.Puts {
				if !among(node.Puts[i].Attributes) {
					return
				}
			}
		}
	}
}

// wordsOfCode returns all that may be a name in a record's code, folded: words, words with hyphens
// between them, and what stands between quotes.
func wordsOfCode(rec *store.Record) (words []string) {
	apart := func(r rune) bool { return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for attribute := range code(rec) {
		text := model.Fold(attribute.Value)
		words = slices.AppendSeq(words, strings.FieldsFuncSeq(text, apart))
		words = slices.AppendSeq(words, strings.FieldsFuncSeq(text, func(r rune) bool { return r != '-' && apart(r) }))
		for quoted := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\"`[]", r) }) {
			if len(quoted) <= longestQuoted {
				words = append(words, quoted)
			}
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// AsShown returns an asset of the whole view without the code that a confined one would lack. It is for
// the answer to a change, and what it returns must not be put.
func (v *View) AsShown(ctx context.Context, asset Found) (Found, error) {
	confined, err := v.Confined(ctx)
	if err != nil || confined == v {
		return asset, err
	}
	records := []*store.Record{asset.Record}
	err = (&confinedReader{v.Reader, v, confined.Branches()}).concealCode(ctx, records)
	return Found{Node: records[0].Find(asset.ID), Record: records[0], Key: asset.Key}, err
}

// concealCode replaces the records whose code may name a hidden asset with copies that lack it. Links show
// what code reads and writes. Its words show the rest, such as a function's schema or SQL that was not parsed.
func (r *confinedReader) concealCode(ctx context.Context, records []*store.Record) error {
	words := map[model.ID][]string{}
	for _, rec := range records {
		if some := wordsOfCode(rec); len(some) > 0 {
			words[rec.ID] = some
		}
	}
	if len(words) == 0 {
		return nil
	}
	if err := r.whole.place(ctx, records...); err != nil {
		return err
	}
	linked, err := r.linkedToHidden(ctx, slices.Sorted(maps.Keys(words)))
	if err != nil {
		return err
	}
	hidden, err := r.hiddenNames(ctx, slices.Concat(slices.Collect(maps.Values(words))...))
	if err != nil {
		return err
	}
	for i, rec := range records {
		if words[rec.ID] == nil {
			continue
		}
		key := r.whole.RecordKey(rec.ID)
		namesHidden := func(word string) bool {
			return hidden[word] && !slices.ContainsFunc(key, func(own string) bool { return model.Fold(own) == word })
		}
		if linked[rec.ID] || !r.sight.Sees(key) || slices.ContainsFunc(words[rec.ID], namesHidden) {
			records[i] = rec.Clone()
			for attribute := range code(records[i]) {
				attribute.Value = hiddenCode
			}
		}
	}
	return nil
}

// linkedToHidden returns those of the records that report a link with a hidden end.
func (r *confinedReader) linkedToHidden(ctx context.Context, records []model.ID) (map[model.ID]bool, error) {
	mentions, err := r.Reader.Mentions(ctx, store.MentionQuery{Owners: records})
	if err != nil {
		return nil, err
	}
	isVisible, err := r.seesEnds(ctx, mentions)
	if err != nil {
		return nil, err
	}
	linked := map[model.ID]bool{}
	for _, m := range mentions {
		linked[m.Owner] = linked[m.Owner] || !isVisible(m)
	}
	return linked, nil
}

// hiddenNames returns those of the folded names that a hidden asset has beside a branch, or beside what one lies in.
func (r *confinedReader) hiddenNames(ctx context.Context, names []string) (map[string]bool, error) {
	slices.Sort(names)
	names = slices.Compact(names)
	for _, branch := range r.sight {
		for _, name := range branch {
			names = append(names, model.Fold(name))
		}
	}
	hidden := map[string]bool{}
	for parents := []model.ID{0}; len(parents) > 0; {
		children, err := r.Reader.Records(ctx, store.RecordQuery{Parents: parents, Names: names})
		if err = cmp.Or(err, r.whole.place(ctx, children...)); err != nil {
			return nil, err
		}
		parents = nil
		for _, child := range children {
			if key := r.whole.RecordKey(child.ID); !r.sight.Knows(key) {
				hidden[model.Fold(child.Name)] = true
			} else if !r.sight.Sees(key) {
				parents = append(parents, child.ID)
			}
		}
	}
	return hidden, nil
}
