// Package lineage says which table a name means, and where data comes from and goes.
//
// # Resolving a name
//
// A report or a job names a table by a connection and a path. [Resolve] finds the table by the
// first of:
//
//  1. an [Alias], which is a person's word on what the connection means;
//  2. the [Dictionary]: the technology and address of a catalogued system;
//  3. automapping, if exactly one catalogued table has that schema and name, neither
//     technology nor database contradicts it, and the caller's other names for the same
//     connection point into no other system.
//
// It never chooses between candidates: it lists them, with the reason. [ParseConnection] reads
// the connection strings that tools write. All of this works on plain values, with no store.
//
// # In a catalogue
//
// A catalogue keeps each name as it was written and resolves it by the same code, so the order
// in which sources are synced never matters. An unresolved name lands on a placeholder.
// [Graph.Unmapped] lists the connections that need a person, and [Graph.SetAlias] settles one.
// Give the catalogue a [Resolver], so that deleting and restoring redraw links at once.
//
// # Walking
//
// [Graph.Walk] follows data up or down from a table or a column, and [Graph.Impact] lists
// what a change could break, with whom to tell. A [Trace] draws itself as text, DOT or Mermaid,
// and package draw makes a picture of it.
//
// [Graph.Joins] finds the shortest ways to join two tables, and writes them as SQL.
// [Graph.ForeignKeys] lists foreign keys whole, with their cardinalities.
package lineage
