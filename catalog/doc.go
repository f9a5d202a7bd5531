// Package catalog is the model of a data catalogue, and the way to read, search,
// curate and delete what is in one.
//
// A program that embeds a catalogue needs only [New] and the methods of [Catalog], which
// the first three sections introduce. Most other names here are for those who write a
// connector, a store or a package of the engine.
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
// # Putting and watching
//
// [Catalog.Put] adds assets that no source reads, and [Catalog.Watch] waits for changes.
//
// # Deleting
//
// [Catalog.Delete], [Catalog.ClearGone] and a source's policy all take one road, which
// leaves tombstones for [Catalog.Restore].
//
// # Backing up
//
// [Catalog.Export] writes everything to a stream, and [Catalog.Import] reads that into an
// empty store of any kind.
//
// # For connectors
//
// A connector fills a [Snapshot] with an [Item] for each thing that it finds, and says
// where it really looked.
//
// # For stores
//
// A [Store] keeps a [Record] for each asset with its columns, a [Mention] for each link
// as it was stated, a [Change] for everything that happened, and an [Entry] for all
// else. The functions and methods named Pack and Unpack turn them into bytes and back.
//
// # For the engine
//
// An [Engine] gives the packages above this one the stored form within a transaction, and
// a [Shelf] keeps their own state beside it. Whatever takes or returns a [View] or a [Tx]
// belongs here, as do the methods that edit a Record, and may change in any release.
package catalog
