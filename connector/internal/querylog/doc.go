// Package querylog turns the queries that were run into lineage, counts of use and joins.
//
// Queries hold people's data in their literals, so nothing of their text is kept or put in a message: only
// the names of tables and columns that the source is known to have.
package querylog
