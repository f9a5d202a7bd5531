package catalog

import (
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// What it takes to write a store, from package [store].
type (
	// A Store keeps a catalogue. To write one, see package [store].
	Store = store.Store
	// A Reader reads within one transaction of a [Store].
	Reader = store.Reader
	// A Writer writes within one transaction of a [Store].
	Writer = store.Writer
	// A Batch is a set of writes to a [Store].
	Batch = store.Batch
	// A Record is how a [Store] keeps an asset with its columns.
	Record = store.Record
	// A Mention is how a [Store] keeps a link.
	Mention = store.Mention
	// An Entry is a value under a key in a [Store].
	Entry = store.Entry
	// A RecordQuery selects records in a [Store].
	RecordQuery = store.RecordQuery
	// A MentionQuery selects mentions in a [Store].
	MentionQuery = store.MentionQuery
	// A ChangeQuery selects changes in a [Store].
	ChangeQuery = store.ChangeQuery
	// An EntryQuery selects entries in a [Store].
	EntryQuery = store.EntryQuery
	// A TermQuery selects words in the search index of a [Store].
	TermQuery = store.TermQuery
)

// Errors that a store reports when it is opened.
var (
	ErrNotAStore  = store.ErrNotAStore
	ErrNewerStore = store.ErrNewerStore
)

// RecordID returns the id of the nth record of a store, counting from 1.
func RecordID(n int64) ID { return model.RecordID(n) }
