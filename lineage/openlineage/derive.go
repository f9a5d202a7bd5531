package openlineage

import (
	"slices"
	"strings"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// maxSQLBytes bounds the time that one event can spend being parsed.
const maxSQLBytes = 4 << 20

// readSQL adds the column lineage of the job's SQL. Its tables are matched with datasets only when
// links are drawn, since another event of the run may be the one that names them.
func (p *parser) readSQL() {
	var sql struct {
		Query   string `json:"query"`
		Dialect string `json:"dialect"`
	}
	if !p.sent.Job.Facets.read(p.data, "sql", &sql) || len(sql.Query) > maxSQLBytes {
		return
	}
	dialect, err := sqlparse.ParseDialect(sql.Dialect)
	for i := 0; err != nil && i < len(p.datasets); i++ {
		dialect, err = sqlparse.ParseDialect(strings.TrimSuffix(p.datasets[i].name.technology(), "-warehouse"))
	}
	script, err := sqlparse.Analyze(sql.Query, sqlparse.Options{Dialect: dialect, Lookup: p.columnsOf})
	if err != nil {
		return
	}
	add := func(from, to sqlparse.Column) {
		f := fact{derives, sqlName(from.Table), sqlName(to.Table), dialect.Fold(from.Name), dialect.Fold(to.Name)}
		if !from.Table.IsZero() && !from.IsStar() && !to.IsStar() && validName(f.fromColumn) && (to.Name.IsZero() || validName(f.toColumn)) {
			p.run.facts = append(p.run.facts, f)
		}
	}
	net := script.Net
	if len(net.Out) == 0 && len(script.Statements) == 1 {
		// dbt and Spark send the bare query whose result is the output.
		only := script.Statements[0]
		net = only.Lineage
		net.Edges = slices.DeleteFunc(net.Edges, func(e sqlparse.Edge) bool { return e.Output > 0 && only.Columns[e.Output-1].Unnamed })
	}
	for _, edge := range net.Edges {
		if !edge.Guess {
			add(edge.From, edge.To)
		}
	}
	if len(net.Out) > 1 {
		return // which of them a filter shapes is not known
	}
	var whole sqlparse.Column
	if len(net.Out) == 1 {
		whole.Table = net.Out[0]
	}
	for _, use := range net.Uses {
		add(use.Column, whole)
	}
}

func sqlName(table sqlparse.Table) Name {
	var parts []string
	for _, part := range table.Parts() {
		parts = append(parts, part.Text)
	}
	return Name{Name: strings.Join(parts, "\x00")}
}

// meansDataset reports whether a table in SQL agrees with a dataset in every part that both have.
func meansDataset(table, dataset Name) bool {
	written, path := strings.Split(table.Name, "\x00"), dataset.path()
	if len(path) == 1 && dataset.rank() == rankLabel {
		path = strings.Split(dataset.Name, ".")
	}
	n := min(len(written), len(path))
	return slices.EqualFunc(written[len(written)-n:], path[len(path)-n:], strings.EqualFold)
}

// columnsOf gives the parser the schema facets of the event.
func (p *parser) columnsOf(table sqlparse.Table) (sqlparse.TableInfo, bool) {
	var found *sighting
	means := func(dataset Name) bool { return meansDataset(sqlName(table), dataset) }
	for i := range p.datasets {
		if seen := &p.datasets[i]; means(seen.name) || slices.ContainsFunc(seen.same, means) {
			if found != nil && found.name != seen.name {
				return sqlparse.TableInfo{}, false
			}
			found = seen
		}
	}
	info := sqlparse.TableInfo{AnyCase: true}
	if found != nil {
		for _, field := range schemaOf(found.facets) {
			info.Columns = append(info.Columns, field.Name)
		}
	}
	return info, len(info.Columns) > 0
}
