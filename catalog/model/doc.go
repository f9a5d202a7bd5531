// Package model holds the plain values of a catalogue. It knows of no store, and package catalog gives
// the names that most programs need, so few have to import it.
//
// An [Asset] has an [ID] that never changes and a [Key] that follows its renames. What sources say of it
// is in its [Attributes]; what people wrote is its [Curation]. A [Link] joins two assets, and a [Change]
// is a [Line] of their history.
//
// A connector describes what it finds as an [Item], with a [Field] for each column and a [Reference]
// for each link that it knows of.
package model
