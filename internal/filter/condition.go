package filter

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/inherit"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/internal/sets"
)

// A test is a condition that has been checked against its field.
type test struct {
	field
	op  model.Comparison
	not bool
	// value is as assets would have it, and empty for [model.Has].
	value string
}

func newTest(ctx context.Context, v *engine.View, f field, c model.Condition) (test, error) {
	t := test{field: f, op: cmp.Or(c.Op, model.Is), not: c.Not, value: strings.TrimSpace(c.Value)}
	invalid := func(format string, args ...any) (test, error) {
		return t, model.Errorf(model.ErrInvalid, "the condition %.100s "+format, append([]any{c.String()}, args...)...)
	}
	ordering := slices.Contains([]model.Comparison{model.Below, model.AtMost, model.Above, model.AtLeast}, t.op)
	switch {
	case t.op == model.Has:
		t.value = ""
		return t, nil
	case !ordering && t.op != model.Is && t.op != model.IsNot:
		return invalid("has no known comparison: use =, !=, <, <=, >, >= or has")
	case t.value == "" || model.CheckName(t.value) != nil:
		return invalid("needs a value of 1 to %d bytes", model.MaxNameBytes)
	case ordering && (f.name != "" || f.property != nil && f.property.Type == model.TypeBoolean):
		return invalid("compares what has no order: use = or !=")
	case t.op == model.IsNot && f.name != "":
		t.op, t.not = model.Is, !t.not
	}
	switch {
	case f.name == "kind":
		if v.CheckKind(ctx, model.Kind(t.value)) != nil {
			t.value = sets.Fold(t.value)
		}
		return t, v.CheckKind(ctx, model.Kind(t.value))
	case f.name == "status":
		t.value = sets.Fold(t.value)
		return t, engine.CheckStatus(model.Status(t.value))
	case f.property != nil:
		typed, err := f.property.Check(model.TextValue(t.value))
		if err != nil {
			return t, err
		}
		t.value = typed.List()[0].String()
	}
	return t, nil
}

func (t *test) passes(r *inherit.Resolver, asset engine.Found) bool {
	values := t.values(r, asset)
	switch t.op {
	case model.Has:
		return len(values) > 0 != t.not
	case model.IsNot:
		return (len(values) > 0 && !slices.ContainsFunc(values, t.equals)) != t.not
	case model.Is:
		return slices.ContainsFunc(values, t.equals) != t.not
	}
	return slices.ContainsFunc(values, t.inRange) != t.not
}

func (t *test) equals(value string) bool {
	return value == t.value || sets.Fold(value) == sets.Fold(t.value)
}

// inRange orders choices as they were defined. Otherwise a number compares only with numbers, a date
// only with dates, and any other text by its letters.
func (t *test) inRange(value string) bool {
	value = strings.TrimSpace(value)
	if t.property != nil && t.property.Type == model.TypeChoice {
		return t.accepts(cmp.Compare(slices.Index(t.property.Choices, value), slices.Index(t.property.Choices, t.value)))
	}
	if limit, numeric := index.Number(t.value); numeric {
		number, ok := index.Number(value)
		return ok && t.accepts(cmp.Compare(number, limit))
	}
	if index.IsDate(t.value) { // a time is on the day that it starts with
		return index.IsDate(value) && t.accepts(strings.Compare(value[:min(len(value), len(t.value))], t.value))
	}
	return t.accepts(engine.CompareFolded(value, t.value))
}

// accepts is given how a value compares with that of the test.
func (t *test) accepts(order int) bool {
	switch {
	case order < 0:
		return t.op == model.Below || t.op == model.AtMost
	case order > 0:
		return t.op == model.Above || t.op == model.AtLeast
	}
	return t.op == model.AtMost || t.op == model.AtLeast
}
