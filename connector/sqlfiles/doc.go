// Package sqlfiles catalogues a folder of DDL and ETL scripts, with no connection to the
// database that they are for.
//
//	sql:warehouse?dialect=sqlserver&database=Sales
//
// # What is read
//
// The files are played in their migration tool's order, or else by name, and what a server
// would then hold is catalogued: tables, views and routines, wherever they are defined. A file that reads or
// moves data is also a job, under the folder "scripts". Lineage goes down to columns, and
// each script's temporary tables are folded away.
//
// A name that the folder does not define is a reference through a connection, so it resolves
// onto the table that another source catalogues.
//
// # What is judged
//
// SQL that cannot be parsed is a warning, and whatever it might have said is not judged. A
// file that cannot be read is a failed place. A folder that is absent, or holds no SQL, is
// an error.
package sqlfiles
