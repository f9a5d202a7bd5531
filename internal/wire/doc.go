// Package wire holds the primitives of the packed formats: variable-length
// integers, and strings that are written once and then referred to. The columns
// of a table repeat the same few names and types, so this is most of the saving
// that compression would give, at a fraction of its cost.
//
// # Adding a field
//
// A packed struct is its extras, which are numbered and optional, and then its fixed fields, in an
// order that never changes. A new field is an extra: one line before [Writer.EndExtras], and one
// before [Reader.EndExtras].
//
//	w.ExtraString(1, c.Owner)
//	c.Owner = r.ExtraString(1)
//
// Each struct has its own numbers, up to [MaxExtra], and a number never changes its meaning or its
// type. An extra with its zero value takes no bytes, so what is stored already stays valid, and
// keeps its digest. A reader keeps the extras that it does not know, and writes them back.
//
// At least one fixed field must stand between the extras of one struct and those of the next.
package wire
