package lineage

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/joins"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// joinOf writes a path as SQL.
func joinOf(path joins.Path, dialect sqlparse.Dialect) Join {
	join := Join{From: path[0].From, To: path[len(path)-1].To, Steps: make([]JoinStep, len(path))}
	clause := fromClause{dialect: dialect, taken: map[string]bool{}}
	clause.oneDatabase = !slices.ContainsFunc(path, func(s joins.Step) bool {
		return min(len(s.From), len(s.To)) < 3 || !slices.Equal(s.From[:2], s.To[:2])
	})
	table, left := clause.add(join.From)
	lines := []string{"FROM " + table}
	for i, s := range path {
		table, right := clause.add(s.To)
		terms := make([]string, len(s.Columns))
		for j, pair := range s.Columns {
			terms[j] = left + "." + dialect.Quote(pair.From) + " = " + right + "." + dialect.Quote(pair.To)
		}
		join.Steps[i] = JoinStep{
			From: s.From, To: s.To, Columns: slices.Clone(s.Columns), On: strings.Join(terms, " AND "),
			References: s.References, ReferencedBy: s.ReferencedBy, Views: s.Views, Logged: s.Logged, Many: s.Many,
		}
		lines, left = append(lines, "JOIN "+table+" ON "+join.Steps[i].On), right
	}
	join.SQL = strings.Join(lines, "\n")
	return join
}

// A fromClause names the tables of one join.
type fromClause struct {
	dialect sqlparse.Dialect
	// oneDatabase is set if all the tables are in one, which is then left out of their names.
	oneDatabase bool
	taken       map[string]bool
}

// longestAliased leaves room for a number within the 30 bytes that older Oracle allows a name.
const longestAliased = 26

// add returns a table as the clause lists it, and what qualifies its columns: its name, or an alias if that is taken.
func (c fromClause) add(key catalog.Key) (table, qualifier string) {
	place := key.Place()
	if c.oneDatabase {
		place = place[1:]
	}
	parts := make([]string, len(place))
	for i, part := range place {
		parts[i] = c.dialect.Quote(part)
	}
	table = strings.Join(parts, ".")
	name := key[len(key)-1]
	alias, stem := name, name
	if len(stem) > longestAliased {
		stem = "t"
	}
	for n := 2; c.taken[catalog.Fold(alias)]; n++ {
		alias = stem + "_" + strconv.Itoa(n)
	}
	c.taken[catalog.Fold(alias)], qualifier = true, c.dialect.Quote(alias)
	if alias != name {
		table += " " + qualifier
	}
	return table, qualifier
}
