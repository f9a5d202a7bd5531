// Package sqlstore is the one implementation of [catalog.Store] behind sqlitestore
// and pgstore. What differs between the databases is in a [Dialect].
//
// # Layout
//
// A record is one row, with its fields packed. A mention is one row, and one more
// for each label. Changes are compressed chunks, with an index from each record to
// the chunks that speak of it. The term index has a row for each term and block of
// records, and needs no full-text feature of the database, so both give the same
// answers.
//
// The index has a version of its own, and is rebuilt from the records and mentions when that differs.
//
// All text is stored as bytes, which sort the same under every collation and may
// hold anything that a source can put in a name.
//
// # Query plans
//
// Tables are read straight after they are loaded, before any statistics exist. So
// each query leaves the planner one sensible index, and hides the others by writing
// a column as an expression, such as "id + 0".
package sqlstore
