// Package live reads the SQL that a server holds, in its routines and its logs, against that server's tables.
//
// Every text is read twice. [Database.Define] and [Database.Notice] learn which tables it names, the connector
// fetches those that [Database.Wanted] lists in one go, and then the lineage is worked out.
package live
