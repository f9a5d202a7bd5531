package stream

import (
	"errors"
	"iter"
)

var errEnough = errors.New("the caller has enough")

// Of turns a function that emits values into an iterator that ends with its error,
// if any, and after limit values unless limit is zero.
func Of[T any](limit int, produce func(emit func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		emitted := 0
		err := produce(func(value T) error {
			emitted++
			if !yield(value, nil) || emitted == limit {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			var zero T
			yield(zero, err)
		}
	}
}

// Emit emits values until one fails.
func Emit[T any](values []T, emit func(T) error) error {
	for i := range values {
		if err := emit(values[i]); err != nil {
			return err
		}
	}
	return nil
}

// Page returns how many to read at a time for a caller who wants limit, or all.
func Page(limit, most int) int {
	if limit > 0 {
		return min(limit, most)
	}
	return most
}

// Collect gathers all that an iterator yields.
func Collect[T any](seq iter.Seq2[T, error]) ([]T, error) {
	var values []T
	for value, err := range seq {
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// Each turns the result of a call that returns a whole list into an iterator.
func Each[T any](values []T, err error) iter.Seq2[T, error] {
	return Of(0, func(emit func(T) error) error {
		if err != nil {
			return err
		}
		return Emit(values, emit)
	})
}

// First ends an iterator after limit values, unless limit is zero.
func First[T any](limit int, values iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		n := 0
		for value, err := range values {
			n++
			if !yield(value, err) || n == limit {
				return
			}
		}
	}
}

// Map yields what convert makes of each value.
func Map[T, U any](seq iter.Seq2[T, error], convert func(T) U) iter.Seq2[U, error] {
	return func(yield func(U, error) bool) {
		for value, err := range seq {
			var converted U
			if err == nil {
				converted = convert(value)
			}
			if !yield(converted, err) {
				return
			}
		}
	}
}
