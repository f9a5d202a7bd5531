// Package demo makes the sample estate of stocktaked --demo: a shop's SQLite database, an export
// of an ERP's columns, a warehouse's SQL scripts, a snapshot of some reports, and a scheduler's
// OpenLineage events. It writes them into a folder and really syncs them, describes and tags them,
// then changes them and syncs again, so that there is something missing and something to decide.
package demo
