package sqlparse

import (
	"regexp"
	"strings"
)

// Quote returns a name that the database stores as it is written in SQL: bare if that is safe, and
// otherwise in the dialect's quotes.
func (d Dialect) Quote(name string) string {
	switch {
	case plainName.MatchString(name) && d.Fold(Ident{Text: name}) == name && !d.takes(strings.ToLower(name)):
		return name
	case d == TSQL:
		return "[" + strings.ReplaceAll(name, "]", "]]") + "]"
	case d == BigQuery:
		return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
	case d.has(doubleStrings):
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Oracle allows no underscore at the start, where MySQL reads one as naming a character set.
var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// takes reports whether a word may be the language's own. Quotes do no harm, so the dialects share one
// list, but for the words that are everyday names in the others.
func (d Dialect) takes(word string) bool {
	switch word {
	case "public":
		return d == TSQL || d == Oracle
	case "account":
		return d == Snowflake
	}
	_, taken := takenWords[word]
	return taken || keywords[word].class&(reserved|clauseWord|constant) != 0
}

var takenWords = classify(map[wordClass]string{reserved: `
	access accessible add all alter analyse analyze and anti any apply array as asc asensitive assert_rows_modified
	asymmetric at audit authorization autoincrement backup before begin between bigint binary blob both break browse bulk
	by call cascade case cast change char character check checkpoint close cluster clustered coalesce collate collation
	column comment commit compress compute concurrently condition connect connection constraint contains containstable
	continue convert create cross cube cume_dist current current_catalog current_date current_role current_schema
	current_time current_timestamp current_user cursor database databases date day_hour day_microsecond day_minute
	day_second dbcc deallocate dec decimal declare default deferrable define delayed delete delete_domain_id dense_rank
	deny desc describe deterministic disk distinct distinctrow distributed div do do_domain_ids double drop dual dump each
	else elseif empty enclosed end enum errlvl escape escaped except exclude exclusive exec execute exists exit explain
	external extract false fetch file fillfactor filter first_value float float4 float8 following for force foreign
	freetext freetexttable freeze from full fulltext function generated get goto grant group grouping groups gscluster hash
	having high_priority holdlock hour_microsecond hour_minute hour_second identified identity identity_insert identitycol
	if ignore ignore_domain_ids ilike immediate in increment index infile initial initially inner inout insensitive insert
	int int1 int2 int3 int4 int8 integer intersect interval into is isnull issue iterate join json_table key keys kill lag
	last_value lateral lead leading leave left level like limit linear lineno lines load localtime localtimestamp lock long
	longblob longtext lookup loop low_priority manual master_demote_to_replica master_demote_to_slave
	master_ssl_verify_server_cert match maxextents maxvalue mediumblob mediumint mediumtext merge middleint minus
	minute_microsecond minute_second mlslabel mod mode modifies modify national natural new no no_write_to_binlog noaudit
	nocheck nocompress nonclustered not nothing notnull nowait nth_value ntile null nullif nulls number numeric of off
	offline offset offsets old on online only open opendatasource openquery openrowset openxml optimize optimizer_costs
	option optionally or order organization out outer outfile over overlaps page_checksum parallel parse_vcol_expr
	partition pctfree percent percent_rank pivot placing plan portion preceding precision primary print prior proc
	procedure proto purge qualify raise raiserror range rank raw read read_write reads readtext real reconfigure recursive
	ref_system_id references regexp release rename repeat replace replication require resignal resource respect restore
	restrict return returning revert revoke right rlike rollback rollup row row_number rowcount rowguidcol rowid rownum
	rows rule sample save schema schemas second_microsecond select semi sensitive separator session session_user set
	setuser share show shutdown signal similar size smallint some spatial specific sql sql_big_result sql_calc_found_rows
	sql_small_result sqlexception sqlstate sqlwarning ssl start starting statistics stats_auto_recalc stats_persistent
	stats_sample_pages stored straight_join struct successful symmetric synonym sysdate system system_user table
	tablesample tag terminated textsize then time timestamp tinyblob tinyint tinytext to top trailing tran transaction
	treat trigger true truncate try_cast try_convert uid unbounded undo union unique unknown unlock unnest unpivot unsigned
	update updatetext usage use user using utc_date utc_time utc_timestamp validate values varbinary varchar varchar2
	varcharacter variadic varying verbose view virtual waitfor when whenever where while window with within write writetext
	xor year_month zerofill`})
