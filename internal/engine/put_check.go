package engine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/secrets"
)

// maxPutAttributes is how many attributes one spec or field may give.
const maxPutAttributes = 1000

func checkSpecs(specs []model.AssetSpec) error {
	check := specCheck{kinds: map[model.Kind]bool{}}
	for i := range specs {
		if len(specs[i].Key) == 0 {
			return model.Errorf(model.ErrInvalid, "asset %d of %d has no key", i+1, len(specs))
		}
		if err := check.spec(&specs[i]); err != nil {
			return model.Errorf(model.ErrInvalid, "%.200s cannot be put: %w", specs[i].Key.String(), err)
		}
		if check.count > model.MaxPut {
			return model.Errorf(model.ErrInvalid,
				"one call puts at most %d assets, fields and links: put them in parts", model.MaxPut)
		}
	}
	return nil
}

type specCheck struct {
	count int
	kinds map[model.Kind]bool // that are well formed
}

var errTooDeep = fmt.Errorf("it is nested more than %d deep", model.MaxDepth)

func (c *specCheck) spec(spec *model.AssetSpec) error {
	switch {
	case len(spec.Key) > model.MaxDepth:
		return errTooDeep
	case spec.Kind == model.KindSystem && len(spec.Key) > 1:
		return errors.New("the key of a system is one name")
	case isField(spec.Kind) && len(spec.Key) < 3:
		return fmt.Errorf("the key of a %s starts with that of the asset that has it", spec.Kind)
	case spec.Kind.Container() && len(spec.Fields) > 0:
		return fmt.Errorf("a %s has no fields: put what it holds under keys of their own", spec.Kind)
	}
	for _, name := range spec.Key {
		if err := model.CheckName(name); err != nil {
			return err
		}
	}
	c.count += 1 + len(spec.Links)
	return cmp.Or(c.kind(spec.Kind), checkAttributes(spec.Attributes), c.fields(spec.Fields, len(spec.Key)+1))
}

var kindForm = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

func (c *specCheck) kind(kind model.Kind) error {
	if !c.kinds[kind] && !kindForm.MatchString(string(kind)) {
		return fmt.Errorf("%.70q is no kind: give up to 64 small letters, digits, _ and -, such as topic", kind)
	}
	c.kinds[kind] = true
	return nil
}

func (c *specCheck) fields(fields []model.Field, depth int) error {
	if len(fields) == 0 {
		return nil
	}
	if depth > model.MaxDepth {
		return errTooDeep
	}
	c.count += len(fields)
	names := make(map[string]bool, len(fields))
	for _, field := range fields {
		if names[field.Name] {
			return fmt.Errorf("it has two fields called %q", field.Name)
		}
		names[field.Name] = true
		err := cmp.Or(model.CheckName(field.Name), c.kind(cmp.Or(field.Kind, model.KindField)),
			checkAttributes(field.Attributes), c.fields(field.Fields, depth+1))
		if err != nil {
			return fmt.Errorf("in a field: %w", err)
		}
	}
	return nil
}

func checkAttributes(attributes model.Attributes) error {
	if len(attributes) > maxPutAttributes {
		return fmt.Errorf("it has more than %d attributes", maxPutAttributes)
	}
	for i, a := range attributes {
		switch {
		case model.CheckName(a.Name) != nil || len(a.Name) > model.MaxLabelBytes:
			return fmt.Errorf("the name of an attribute is UTF-8 text of 1 to %d bytes", model.MaxLabelBytes)
		case len(a.Value) > model.MaxDescriptionBytes || !utf8.ValidString(a.Value):
			return fmt.Errorf("the attribute %q must be UTF-8 text of at most %d bytes", a.Name, model.MaxDescriptionBytes)
		case slices.ContainsFunc(attributes[:i], func(other model.Attribute) bool { return other.Name == a.Name }):
			return fmt.Errorf("the attribute %q is given twice", a.Name)
		}
	}
	return nil
}

func isField(kind model.Kind) bool { return kind == model.KindColumn || kind == model.KindField }

// storableAttributes returns a copy that is ordered by name, with passwords hidden.
func storableAttributes(attributes model.Attributes) model.Attributes {
	attributes = slices.Clone(attributes)
	slices.SortFunc(attributes, func(a, b model.Attribute) int { return strings.Compare(a.Name, b.Name) })
	for i, a := range attributes {
		if a.Name != model.AttrType {
			attributes[i].Value = secrets.Hide(a.Value)
		}
	}
	return attributes
}
