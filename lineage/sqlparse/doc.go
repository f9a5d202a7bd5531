// Package sqlparse derives table and column lineage from SQL, and reads the objects that DDL defines.
//
// One call does it all:
//
//	script, err := sqlparse.Analyze(sql, sqlparse.Options{Dialect: sqlparse.PostgreSQL})
//
// # Lineage
//
// Each [Statement] has a [Lineage]: the tables and files that it reads and writes, an [Edge] from every
// source column to every output computed from it, and a [Use] for each column that only filters, joins,
// groups or orders. Common table expressions, subqueries and the variables of routines are looked
// through, and so are the fields of a struct or an object that the query builds. [Script.Net] does
// the same for the script as a whole, through its temporary tables. Calls are followed into the routines
// that the script defines, or that [Options.Routines] gives.
//
// # It says what it does not know
//
// Text that cannot be read, and SQL that only a run could tell, give a [Problem] with its position and
// make their statement partial. The statements around it are still read. A column that could belong to
// either of two tables gives a Problem too, and an edge from no table. That, and any other edge that the
// text suggests but does not prove, has [Edge.Guess] set.
//
// # Names
//
// A [Table] keeps its parts apart, and each [Ident] its spelling and whether it was quoted. Compare them
// by the rule of their dialect, with [Dialect.Equal], [Dialect.Fold] and [Dialect.Key]. A linked server
// or a database link is in [Table.Server].
//
// # Known tables
//
// Expanding * and placing a bare column in a join both need the columns of tables. Those that the script
// creates are known from then on; [Options.Lookup] supplies the rest. [Schema] is a ready-made one.
//
// # DDL
//
// CREATE gives an [Object]: a table with its columns and keys, a view with its definition, or a routine
// with the statements of its body. ALTER, RENAME, COMMENT and DROP give a list of [Change], which
// [Object.Apply] carries out.
package sqlparse
