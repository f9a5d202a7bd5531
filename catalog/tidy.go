package catalog

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stocktake/stocktake/internal/secrets"
	"github.com/stocktake/stocktake/scope"
)

// Limits on what a snapshot takes. An item past them makes its place a failed one.
const (
	MaxDepth      = 48      // names in a key, nested fields included
	MaxNameBytes  = 2000    // of one name
	MaxItemFields = 100_000 // columns and nested fields of one item
)

const reasonTwice = "it was sent twice with different content"

// tidy checks an item and drops the parts that the filter does not want, without
// writing to the caller's slices. It returns how many assets remain.
func (s *Snapshot) tidy(item *Item) (assets int, ok bool) {
	if err := checkItem(item); err != nil {
		s.Failed(item.Place, err)
		return 0, false
	}
	fields, n, err := s.tidyFields(item.Place, item.Fields)
	if err == nil && n > MaxItemFields {
		err = fmt.Errorf("it has %d fields, and the limit is %d", n, MaxItemFields)
	}
	item.Fields, item.Attributes = fields, withoutSecrets(item.Attributes)
	if err != nil {
		s.Failed(item.Place, err)
		item.Fields, item.FieldsListed, n = nil, scope.Unlisted, 0
	}
	item.References = WithoutExcluded(item.References, s.Filter())
	return n + 1, true
}

// withoutSecrets hides the passwords that people leave in comments, defaults and the like. A
// definition is left to its connector, which knows the dialect.
func withoutSecrets(attributes Attributes) Attributes {
	copied := false
	for i, a := range attributes {
		var safe string
		switch {
		case len(a.Value) < len("pwd=x"), a.Name == AttrType, a.Name == AttrDefinition:
			continue
		case a.Name == AttrDefault && strings.ContainsAny(a.Value, "'("):
			safe = secrets.HideSQL(a.Value, secrets.Syntax{})
		default:
			safe = secrets.Hide(a.Value)
		}
		if safe != a.Value {
			if !copied {
				attributes, copied = slices.Clone(attributes), true
			}
			attributes[i].Value = safe
		}
	}
	return attributes
}

// WithoutExcluded returns the references that name nothing which filter excludes: a
// link must not bring back, as a placeholder, what was left out by name.
func WithoutExcluded(references []Reference, filter scope.Filter) []Reference {
	if filter.IsZero() {
		return references
	}
	excluded := func(n Name) bool { return !n.IsZero() && n.Connection.IsZero() && filter.Excludes(n.Path) }
	return slices.DeleteFunc(slices.Clone(references), func(r Reference) bool { return excluded(r.From) || excluded(r.To) })
}

func checkItem(item *Item) error {
	switch {
	case len(item.Place) == 0 || item.Kind == "":
		return errors.New("an item needs a place and a kind")
	case len(item.Place) >= MaxDepth:
		return errTooDeep
	}
	for _, name := range item.Place {
		if err := checkName(name); err != nil {
			return err
		}
	}
	for _, ref := range item.References {
		for _, name := range slices.Concat(ref.From.Path, ref.To.Path) {
			if err := checkName(name); err != nil {
				return fmt.Errorf("in a link: %w", err)
			}
		}
	}
	return nil
}

var errTooDeep = fmt.Errorf("it is nested more than %d deep", MaxDepth)

func checkName(name string) error {
	switch {
	case len(name) > MaxNameBytes:
		return fmt.Errorf("a name is longer than %d bytes", MaxNameBytes)
	case !utf8.ValidString(name) || strings.IndexByte(name, 0) >= 0:
		return fmt.Errorf("the name %q is not valid text", name)
	}
	return nil
}

// tidyFields returns the wanted fields, each name once, and counts them in depth.
func (s *Snapshot) tidyFields(parent scope.Place, fields []Field) (kept []Field, count int, err error) {
	if len(fields) == 0 {
		return nil, 0, nil
	}
	if len(parent)+1 >= MaxDepth {
		return nil, 0, errTooDeep
	}
	kept = make([]Field, 0, len(fields))
	at := make(map[string]int, len(fields))
	place, filter := parent.Child(""), s.Filter().Under(parent)
	for _, field := range fields {
		if err := checkName(field.Name); err != nil {
			return nil, 0, err
		}
		place[len(parent)], field.Attributes = field.Name, withoutSecrets(field.Attributes)
		position := filter.Locate(place)
		var nested int
		if field.Fields, nested, err = s.tidyFields(place, field.Fields); err != nil {
			return nil, 0, err
		}
		if position > scope.OnTheWay || position == scope.OnTheWay && nested == 0 {
			continue
		}
		if i, twice := at[field.Name]; twice {
			if !reflect.DeepEqual(kept[i], field) {
				s.Failed(place, errors.New(reasonTwice))
				kept[i] = Field{Name: field.Name}
			}
			continue
		}
		at[field.Name], kept, count = len(kept), append(kept, field), count+1+nested
	}
	return kept, count, nil
}
