// Package dbt catalogues a dbt project from its artifacts: manifest.json, of schema v4 to
// v12 (which dbt Fusion may call v20), and catalog.json if there is one.
//
//	dbt:jaffle_shop
//	dbt:jaffle_shop/target?host=warehouse.example.com
//
// # Nodes and tables
//
// A node is a definition, and is never taken for the table that it builds or reads. That
// table is a reference through a connection of the adapter's technology, which resolves onto
// what the warehouse's own source catalogues, whichever is synced first. Column lineage runs
// from table to table, through ephemeral models.
//
// # What is judged
//
// A manifest names every node, however few were built, so its listings are complete. The
// columns and links of a model are judged only if it was compiled and its SQL tells them all.
// Then a column that the SQL does not yield has gone, whatever the YAML and catalog.json say.
// An artifact that is cut short is refused whole.
package dbt
