package catalog

import (
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// What it takes to write a store, from package [store].
type (
	Store        = store.Store
	Reader       = store.Reader
	Writer       = store.Writer
	Batch        = store.Batch
	Record       = store.Record
	Mention      = store.Mention
	Entry        = store.Entry
	RecordQuery  = store.RecordQuery
	MentionQuery = store.MentionQuery
	ChangeQuery  = store.ChangeQuery
	EntryQuery   = store.EntryQuery
	TermQuery    = store.TermQuery
)

// Errors that a store reports when it is opened.
var (
	ErrNotAStore  = store.ErrNotAStore
	ErrNewerStore = store.ErrNewerStore
)

// RecordID returns the id of the nth record of a store, counting from 1.
func RecordID(n int64) ID { return model.RecordID(n) }
