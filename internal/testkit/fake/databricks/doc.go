// Package databricks is a fake Databricks workspace on loopback, built from the vendor's
// documents. It proves that a client keeps to those, not that Databricks does.
//
// It checks tokens, refuses unknown endpoints, parameters and fields, pages with empty pages
// in between, hides what the caller may not see, and runs the SQL that it is sent against
// system tables that have the documented columns.
//
// Its methods panic when they are misused, as with a name that does not exist.
package databricks
