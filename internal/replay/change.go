package replay

import (
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

// A Change is one thing that a statement did. A definition has the Op [sqlparse.OpCreate].
type Change struct {
	// Change is as written, but for a constraint, which is given whole and by the name that it has.
	sqlparse.Change
	// Target is what was changed, and goes on to show later changes. It is nil for a schema or a database,
	// and for what is not there.
	Target *Object
	// Place is where the target was before the change.
	Place scope.Place
	// Before is the column as it was, if the change is to one.
	Before sqlparse.ColumnDef
	// Implied says that the statement did not name it: it came of a cascade, or through inheritance.
	Implied bool
	// Missed says that nothing happened, since the table, column or constraint is not known.
	Missed bool

	File string
	Line int
}

// report tells of a change that is about to be made to o.
func (s *Schema) report(o *Object, c Change) {
	if s.options.Report == nil || s.file == nil {
		return
	}
	c.Target, c.File, c.Line = o, s.file.Path, s.line
	if o == nil {
		c.Place = s.placeOf(c.Object)
	} else {
		c.Object, c.Kind, c.Place = o.Name, o.Kind, s.Place(o)
	}
	s.options.Report(c)
}
