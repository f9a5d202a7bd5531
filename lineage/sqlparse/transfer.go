package sqlparse

import (
	"strings"

	"github.com/stocktake/stocktake/internal/secrets"
)

// load counts the rows of a file as read, so that they can be followed through temporary tables.
func (a *analyzer) load(file string) {
	if file == "" {
		return
	}
	a.work.filesIn.addText(secrets.Hide(file))
	rows := &table{file: new(a.transferOf(file))}
	a.work.rows = append(a.work.rows, rows.cell(Ident{}, nil))
}

func (a *analyzer) unload(file string) {
	if file != "" {
		a.work.filesOut.addText(secrets.Hide(file))
		a.work.unloads = append(a.work.unloads, a.transferOf(file))
	}
}

// transferOf takes the stage out of Snowflake's @stage/path. That of a user or of a table has no name.
func (a *analyzer) transferOf(file string) Transfer {
	stage, path, _ := strings.Cut(strings.TrimPrefix(file, "@"), "/")
	if a.dialect != Snowflake || file[0] != '@' || stage == "" || strings.ContainsAny(stage, "~%") {
		return Transfer{File: secrets.Hide(file)}
	}
	return Transfer{Stage: a.qualify(tableOf(splitName(stage))), File: path}
}

func (r *report) addUnloads(e *effect) {
	for _, to := range e.unloads {
		r.walk(e.rows, r.fold, func(n *node, _ bool) {
			if t := n.origin.table; t.file == nil {
				r.addTransfer(&r.unloads, to, t)
			}
		})
	}
}

func (r *report) addTransfer(to *orderedSet[Transfer], file Transfer, t *table) {
	r.spend(stepsPerResult)
	file.Table = t.name
	to.add(file)
}
