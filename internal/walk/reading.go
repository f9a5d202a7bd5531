package walk

import (
	"slices"
	"strings"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// A Reading is what SQL says of a table or a column by its text alone. Stored links cannot tell that:
// they leave out what is no longer there, and give no columns both when none is used and when none is known.
type Reading struct {
	// Whole is set if all of the text was read.
	Whole bool
	// Names is set if it names the thing, and Star if it takes all the columns of the table.
	Names, Star bool
}

// Read looks in SQL for a table by its last name or, unless column is empty, for that column of it.
func Read(sql string, dialect sqlparse.Dialect, table, column string) Reading {
	script, err := sqlparse.Analyze(sql, sqlparse.Options{Dialect: dialect})
	if err != nil || len(script.Statements) == 0 {
		return Reading{}
	}
	reading := Reading{Whole: !script.Partial()}
	isTable := func(t sqlparse.Table) bool { return strings.EqualFold(t.Name.Text, table) }
	for i := range script.Statements {
		statement := &script.Statements[i]
		if !slices.ContainsFunc(statement.In, isTable) && !slices.ContainsFunc(statement.Unused, isTable) &&
			!slices.ContainsFunc(statement.Out, isTable) {
			continue
		}
		note := func(c sqlparse.Column) {
			if isTable(c.Table) || c.Table.IsZero() { // one that was not placed may be of any table
				reading.Names = reading.Names || strings.EqualFold(c.Name.Text, column)
				reading.Star = reading.Star || c.IsStar()
			}
		}
		reading.Names = reading.Names || column == ""
		for _, edge := range statement.Edges {
			note(edge.From)
			if isTable(edge.To.Table) {
				note(edge.To)
			}
		}
		for _, use := range statement.Uses {
			if use.Role != sqlparse.RoleCount {
				note(use.Column)
			}
		}
	}
	return reading
}
