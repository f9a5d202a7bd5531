// Package store is the contract for keeping a catalogue, and the forms in which it is kept. It is for
// those who write a store; to use one, see sqlitestore, pgstore or memstore.
//
// A [Store] has five reads and one write, inside two kinds of transaction, and knows no rules. It keeps a
// [Record] for each asset with its columns, a [Mention] for each link as it was stated, a change for
// everything that happened, and an [Entry] for all else. Package storetest checks an implementation.
//
// A store may keep these as JSON, in a layout of its own, or as the compact bytes that the functions and
// methods named Pack give. [Record.Terms] and [Mention.Labels] say under what each must be found.
package store
