// Package catalog reads, searches, curates and deletes what is in a data catalogue. Start with [New].
//
// # Reading and curating
//
// Make a [Catalog] over a [Store] from sqlitestore, pgstore or memstore. An [Asset]
// has an [ID] that never changes and a [Key] that follows its renames. What sources say
// about it is in its attributes; what people wrote is its [Curation], which no sync
// touches. See [Catalog.Get], [Catalog.List], [Catalog.Search], [Catalog.Annotate],
// [Catalog.Links], [Catalog.History] and [Catalog.Changes]. [WithActor] says in whose
// name a call is made, and a [Version] keeps one person's edit from undoing another's.
//
// # Defining and asking
//
// [Catalog.SetProperty], [Catalog.SetTerm] and [Catalog.SetTag] define what people fill in. An asset
// also inherits descriptions, owners and tags, which [Asset.Shown] adds to what was written on it.
// A [Filter] keeps exactly the assets that meet it, [Count] divides them up, and [Catalog.Audit] says
// how much is documented.
//
// # Putting and watching
//
// [Catalog.Put] adds assets that no source reads, and [Catalog.Watch] waits for changes.
//
// # Deleting
//
// [Catalog.Delete], [Catalog.ClearGone] and a source's policy are all checked for permission
// and approval, and leave tombstones for [Catalog.Restore].
//
// # Backing up
//
// [Catalog.Export] writes everything to a stream, and [Catalog.Import] reads that into an
// empty store of any kind.
//
// # Where the types are
//
// The types that a program uses go by their names here, and their fields and methods are
// documented where they are declared: what is read and written in package [model], what
// a connector fills in package [snapshot], and what a store keeps in package [store].
package catalog
