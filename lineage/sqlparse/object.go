package sqlparse

import "slices"

// Object is what a CREATE statement defines.
type Object struct {
	Kind ObjectKind
	Name Table
	// Columns of a view, or of a table made from a query, have no type. One named * stands for the
	// columns of a table that is not known.
	Columns     []ColumnDef
	Constraints []Constraint
	Comment     string
	// Definition is the text of the query behind a view, or behind a table made from one.
	Definition string
	// Location is where an external table keeps its files.
	Location string
	// Parent is the table that a trigger watches, or that a partition belongs to.
	Parent Table
	// Parameters is the text of a routine's parameter list, which tells overloads apart.
	Parameters string
	// Body holds a routine's statements. Those of a package are the routines that it defines.
	Body []Statement

	callee *callee // lets calls of a routine be followed
}

// ObjectKind is the kind of an [Object].
type ObjectKind string

// The kinds of object.
const (
	ObjectTable            ObjectKind = "table"
	ObjectView             ObjectKind = "view"
	ObjectMaterializedView ObjectKind = "materialized view"
	ObjectProcedure        ObjectKind = "procedure"
	ObjectFunction         ObjectKind = "function"
	ObjectTrigger          ObjectKind = "trigger" // PostgreSQL's rules too
	ObjectPackage          ObjectKind = "package" // its body
	ObjectTask             ObjectKind = "task"    // Snowflake's tasks and pipes, MySQL's events
)

// HasRows reports whether the kind is a table or a view, and not a routine.
func (k ObjectKind) HasRows() bool {
	return k == ObjectTable || k == ObjectView || k == ObjectMaterializedView
}

// ColumnDef is the definition of a column. Type, Default and Generated are text as written.
type ColumnDef struct {
	Name Ident
	Type string
	// NotNull is set by NOT NULL and by a primary key.
	NotNull bool
	Default string
	// Generated is the expression of a computed column.
	Generated string
	// Identity is set by T-SQL's IDENTITY.
	Identity bool
	Comment  string
}

// Automatic reports whether the engine fills the column in.
func (c ColumnDef) Automatic() bool { return c.Identity || c.Generated != "" }

// Constraint is a key, whether it was declared on a column or on the table.
type Constraint struct {
	Kind    ConstraintKind
	Name    Ident
	Columns []Ident
	// References and ReferencedColumns are the other end of a foreign key. No columns means its primary key.
	References        Table
	ReferencedColumns []Ident
}

// ConstraintKind is the kind of a [Constraint].
type ConstraintKind string

// The kinds of constraint.
const (
	ConstraintPrimaryKey ConstraintKind = "primary key"
	ConstraintUnique     ConstraintKind = "unique"
	ConstraintForeignKey ConstraintKind = "foreign key"
)

// Change is one thing that ALTER, RENAME, COMMENT or DROP does to an object.
type Change struct {
	Op Op
	// Object and Kind name what is changed. ALTER TABLE and comments on columns say "table" of a view too.
	Object Table
	Kind   ObjectKind
	// The rest are set as the Op says.
	Column     ColumnDef
	Constraint Constraint
	NewColumn  Ident
	Other      Table
	Comment    string
}

// Op is the kind of a [Change].
type Op string

// The kinds of change, each with the fields of [Change] that it sets.
const (
	OpDrop           Op = "drop"
	OpRename         Op = "rename"          // Other is the new name
	OpSwap           Op = "swap"            // with Other
	OpAttach         Op = "attach"          // the object becomes a partition of Other
	OpComment        Op = "comment"         // Comment; and Column.Name, if it is on a column
	OpAddColumn      Op = "add column"      // Column
	OpDropColumn     Op = "drop column"     // Column.Name
	OpRenameColumn   Op = "rename column"   // Column.Name, NewColumn
	OpRedefineColumn Op = "redefine column" // Column, whole
	OpSetType        Op = "set type"        // Column.Name, Column.Type
	OpSetDefault     Op = "set default"     // Column.Name, Column.Default
	OpSetNotNull     Op = "set not null"    // Column.Name, Column.NotNull
	OpAddConstraint  Op = "add constraint"  // Constraint
	OpDropConstraint Op = "drop constraint" // Constraint.Name or, for DROP PRIMARY KEY, Constraint.Kind
)

// Apply makes a change to the object. [OpDrop] and [OpSwap] are left to whoever keeps the objects, and
// a change to a column that the object lacks does nothing.
func (o *Object) Apply(d Dialect, c Change) {
	switch {
	case c.Op == OpRename:
		o.Name = c.Other
	case c.Op == OpAttach:
		o.Parent = c.Other
	case c.Op == OpComment && c.Column.Name.IsZero():
		o.Comment = c.Comment
	case c.Op == OpAddConstraint:
		o.addConstraint(d, c.Constraint)
	case c.Op == OpDropConstraint:
		o.Constraints = slices.DeleteFunc(o.Constraints, func(k Constraint) bool {
			if c.Constraint.Name.IsZero() {
				return k.Kind == c.Constraint.Kind
			}
			return d.Equal(k.Name, c.Constraint.Name)
		})
	default:
		if i := o.columnIndex(d, c.Column.Name); i >= 0 {
			o.changeColumn(d, i, c)
		} else if c.Op == OpAddColumn {
			o.Columns = append(o.Columns, c.Column)
		}
	}
}

func (o *Object) changeColumn(d Dialect, i int, c Change) {
	col := &o.Columns[i]
	isIt := func(id Ident) bool { return d.Equal(id, c.Column.Name) }
	switch c.Op {
	case OpComment:
		col.Comment = c.Comment
	case OpRedefineColumn:
		*col = c.Column
	case OpSetType:
		col.Type = c.Column.Type
	case OpSetDefault:
		col.Default = c.Column.Default
	case OpSetNotNull:
		col.NotNull = c.Column.NotNull
	case OpRenameColumn:
		col.Name = c.NewColumn
		for _, k := range o.Constraints {
			if j := slices.IndexFunc(k.Columns, isIt); j >= 0 {
				k.Columns[j] = c.NewColumn
			}
		}
	case OpDropColumn:
		o.Columns = slices.Delete(o.Columns, i, i+1)
		o.Constraints = slices.DeleteFunc(o.Constraints, func(k Constraint) bool { return slices.ContainsFunc(k.Columns, isIt) })
	default: // adding a column that is there already, or not a change to a column
	}
}

func (o *Object) addConstraint(d Dialect, k Constraint) {
	o.Constraints = append(o.Constraints, k)
	if k.Kind != ConstraintPrimaryKey {
		return
	}
	for _, name := range k.Columns {
		if i := o.columnIndex(d, name); i >= 0 {
			o.Columns[i].NotNull = true
		}
	}
}

func (o *Object) columnIndex(d Dialect, name Ident) int {
	return slices.IndexFunc(o.Columns, func(c ColumnDef) bool { return d.Equal(c.Name, name) })
}
