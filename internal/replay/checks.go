package replay

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

func isCheck(k sqlparse.Constraint) bool { return k.Kind == sqlparse.ConstraintCheck }

const mysqlCheck, mariaDBCheck = "_chk_", "CONSTRAINT_"

// prepareCheck leaves among a check's mentions only columns, each once, and gives it the labels that a server
// names it by: in PostgreSQL its only column. A folder does not say whether it is for MySQL or MariaDB, so
// there a check stays unnamed, and answers to the name of either.
func (s *Schema) prepareCheck(o *Object, k sqlparse.Constraint) sqlparse.Constraint {
	var columns []sqlparse.Ident
	for _, name := range k.Mentions {
		if s.Column(o, name) != nil && !s.has(columns, name) {
			columns = append(columns, name)
		}
	}
	k.Mentions, k.Labels = columns, nil
	switch {
	case !s.is(sqlparse.MySQL) && len(columns) == 1:
		k.Labels = columns
	case s.is(sqlparse.MySQL) && k.Name.IsZero():
		highest, free := 0, 1
		for _, own := range o.Constraints {
			for _, name := range append([]sqlparse.Ident{own.Name}, own.Labels...) {
				if parts := mysqlCheckName.FindStringSubmatch(name.Text); parts != nil && isCheck(own) {
					n, _ := strconv.Atoi(parts[1])
					highest = max(highest, n)
				}
			}
		}
		for s.checkCalled(o, exact(mariaDBCheck+strconv.Itoa(free))) >= 0 {
			free++
		}
		k.Labels = []sqlparse.Ident{exact(mysqlCheck + strconv.Itoa(highest+1))}
		if k.Columns == nil {
			k.Labels = append(k.Labels, exact(mariaDBCheck+strconv.Itoa(free)))
		}
	}
	return k
}

var mysqlCheckName = regexp.MustCompile(mysqlCheck + `(\d+)$`)

// checkCalled returns the index of the check that has a name or, having none, answers to it; or else -1.
func (s *Schema) checkCalled(o *Object, name sqlparse.Ident) int {
	return slices.IndexFunc(o.Constraints, func(k sqlparse.Constraint) bool {
		return isCheck(k) && (s.dialect.Equal(k.Name, name) || k.Name.IsZero() && s.has(k.Labels, name))
	})
}

// unnamedCheck is checkCalled for a name that MySQL or MariaDB made up.
func (s *Schema) unnamedCheck(o *Object, name sqlparse.Ident) int {
	if suffix := mysqlCheckName.FindString(name.Text); suffix != "" {
		name = exact(suffix)
	}
	if name.IsZero() {
		return -1
	}
	return s.checkCalled(o, name)
}

// isPartOf reports whether k is a check that MariaDB keeps in a column's definition, and names after it.
func (s *Schema) isPartOf(k sqlparse.Constraint, column sqlparse.Ident) bool {
	return isCheck(k) && s.is(sqlparse.MySQL) && s.dialect.Equal(k.Name, column)
}

// copyCheck gives o a check of its model, which it may go on following.
func (s *Schema) copyCheck(o *Object, k sqlparse.Constraint, followed bool) {
	if followed && k.NoInherit || !k.Name.IsZero() && s.checkCalled(o, k.Name) >= 0 {
		return
	}
	k.Inherited = followed
	o.Constraints = append(o.Constraints, k)
	s.own(o, k.Name)
}

// inheritsCheck reports whether any of the tables that o follows has a check.
func (s *Schema) inheritsCheck(o *Object, k sqlparse.Constraint) bool {
	return isCheck(k) && slices.ContainsFunc(o.Models, func(m sqlparse.Model) bool {
		parent := s.Find(m.Name)
		return m.Followed && parent != nil && s.checkCalled(parent, k.Name) >= 0
	})
}

// passCheckOn adds, drops or renames a check in the tables that follow o.
func (s *Schema) passCheckOn(o *Object, c sqlparse.Change) {
	if !isCheck(c.Constraint) || c.Constraint.NoInherit || !s.is(sqlparse.PostgreSQL) || o.passing {
		return
	}
	o.passing = true
	defer func() { o.passing = false }()
	for _, heir := range s.dependentsOf(o.Name) {
		if !s.follows(heir, o) {
			continue
		}
		at := s.checkCalled(heir, c.Constraint.Name)
		switch {
		case (at < 0) != (c.Op == sqlparse.OpAddConstraint):
		case c.Op == sqlparse.OpAddConstraint:
			c.Constraint.Inherited = true
			s.alter(heir, Change{Change: c, Implied: true})
		case c.Op == sqlparse.OpDropConstraint && c.Only:
			heir.Constraints[at].Inherited = false
		case c.Op == sqlparse.OpRenameConstraint || heir.Constraints[at].Inherited && !s.inheritsCheck(heir, c.Constraint):
			s.alter(heir, Change{Change: c, Implied: true})
		}
	}
}

// renameIn gives a column its new name in the text of a check or an index.
func (s *Schema) renameIn(k *sqlparse.Constraint, from, to sqlparse.Ident) {
	if s.isPartOf(*k, from) {
		k.Name = to
	}
	k.Condition = s.replaceColumn(k.Condition, from, to)
	k.Parts = slices.Clone(k.Parts) // a copy of the table may share them
	for i, part := range k.Parts {
		k.Parts[i] = s.replaceColumn(part, from, to)
	}
}
