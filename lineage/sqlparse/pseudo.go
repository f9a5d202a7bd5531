package sqlparse

import "strings"

// reserves reports whether the engine gives every table a column of this name, which is in no catalogue
// and which no table may have as its own.
func (d Dialect) reserves(name ident) bool {
	if name.Quoted && d.has(exactQuotes) && !d.Equal(name.Ident, Ident{Text: name.Text}) {
		return false
	}
	switch name.key {
	case "ctid", "xmin", "xmax", "cmin", "cmax", "tableoid":
		return d == PostgreSQL || d == Redshift
	case "rowid", "rownum", "ora_rowscn", "versions_starttime", "versions_endtime", "versions_startscn", "versions_endscn",
		"versions_xid", "versions_operation":
		return d == Oracle
	case "_partitiontime", "_partitiondate", "_table_suffix", "_file_name":
		return d == BigQuery
	case "grouping__id", "input__file__name", "block__offset__inside__file":
		return d == Spark
	case "$path", "$size", "$bucket", "$partition", "$file_size", "$file_modified_time":
		return d == Generic || d == Redshift
	}
	return d == Snowflake && strings.HasPrefix(name.key, "metadata$")
}

// mayGive reports whether the engine gives a table a column of this name unless it has its own.
func (d Dialect) mayGive(name ident) bool {
	switch name.key {
	case "rowid":
		return d == SQLite || d == Generic
	case "_rowid_":
		return d == SQLite
	case "oid":
		return d == SQLite || d == Redshift
	case "_rowid":
		return d == MySQL
	case "rownum":
		return d == Generic
	case "_metadata", "_change_type", "_commit_version", "_commit_timestamp":
		return d == Spark
	case "sys_change_version", "sys_change_operation", "sys_change_creation_version":
		return d == TSQL
	}
	return false
}

// isSystemColumn reports whether a name that no table is known to have is one that the engine gives.
func (a *analyzer) isSystemColumn(name ident, sc *scope) bool {
	switch name.key {
	case "level", "connect_by_isleaf", "connect_by_iscycle":
		return sc != nil && sc.hierarchical
	case "iteration_number", "object_id", "object_value":
		return a.dialect == Oracle
	}
	return a.dialect.reserves(name) || a.dialect.mayGive(name)
}
