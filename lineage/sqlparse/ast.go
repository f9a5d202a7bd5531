package sqlparse

// The syntax tree keeps only what lineage needs. Above all, an expression is not a tree but the flat
// list of what it refers to, so operators need no precedence and a long chain of them no recursion.

type refKind uint8

const (
	refColumn   refKind = iota // parts
	refVariable                // parts
	refStar                    // parts is the qualifier
	refRows                    // COUNT(*)
	refWindow                  // parts is the name of a window
	refQuery
	refExists
	refReceiver // parts stands before a call, and is a column or else a schema
	refNothing  // a name that the expression itself binds

	// The rest are operators, which stand for the references that they span.
	refField  // takes the nested field at parts
	refMember // is the field called parts[0] of the record that follows
	refRecord // has its members for fields
	refObject // the same, but their order means nothing
	refRecast // has fields if it had any, but not the same
	refValue  // has no fields, whatever it is made of

	refArgument // is an argument of the call that follows, for the parameter parts[0] if that is given
	refCall     // calls the function at parts
	refEqual    // says that the two columns before it are equal in every row that is kept
)

// ref is something that an expression reads.
type ref struct {
	kind  refKind
	span  int32 // how many of the references before it an operator takes
	pos   int
	parts []ident
	query *query
}

// label is what an expression is called when it has no alias.
type label struct {
	name    ident
	implied bool // taken from a function or a cast, as only some dialects do
	spreads bool // it gives a column for each of its fields
}

type expr struct {
	label
	refs  []ref
	text  string
	plain bool // it is one column or one subquery, and nothing is done to that
}

// clause is an expression that shapes a result without becoming part of it.
type clause struct {
	role Role
	expr expr
}

type cteDef struct {
	name    ident
	columns []ident
	extra   []ident // added by SEARCH and CYCLE
	query   *query
}

type with struct {
	ctes      []cteDef
	recursive bool
}

// query is one or more arms joined by set operators.
type query struct {
	with    with
	arms    []arm
	clauses []clause // ORDER BY and the like, over all the arms
	packed  bool     // into a document, by FOR XML or FOR JSON
	pos     int
}

// arm is one operand of a set operation.
type arm struct {
	body  armBody
	match matching
}

// matching says how the columns of an arm line up with those before it, and which of them are kept.
type matching uint8

const (
	byPosition matching = iota
	allNames
	leftNames
	sharedNames
)

// armBody is a *selection, a *query, a *values, or a statement that returns rows.
type armBody interface {
	rows(a *analyzer, outer *scope) *relation
}

type values struct {
	tuples [][]expr
}

// starValue is * as an argument: the row of the enclosing query.
type starValue struct {
	star *star
}

type selection struct {
	items        []selectItem
	exclude      []ident // from the whole list
	from         []*fromItem
	where        []clause // apart from the others, since it cannot see the select list
	clauses      []clause
	windows      map[string]expr
	hierarchical bool
	asValue      bool
	asStruct     bool
}

type selectItem struct {
	expr     expr
	aliases  []ident // Spark lets a generator have several
	variable ident   // T-SQL: SELECT @v = ...
	star     *star
}

type star struct {
	pos       int
	qualifier []ident
	except    [][]ident
	replace   []selectItem
	rename    [][2]ident
	like      string
}

// fromItem is one element of a FROM clause, with the way in which it joins those before it.
type fromItem struct {
	source     rowSource
	pos        int
	alias      ident
	columns    []ident
	index      ident // the column that numbers the elements of an array
	lateral    bool
	joined     bool // by JOIN, not by a comma
	natural    bool
	semi       bool // its columns do not reach the result
	keepsRight bool // a right or a full join
	hidesLeft  bool // a right semi join: only its columns do
	using      []ident
	usingAs    ident // a name for the columns of USING
	on         []expr
}

// rowSource is a *tableRef, a *query, a *tableFunc, a *joinGroup or a *reshape.
type rowSource interface {
	addTo(a *analyzer, sc *scope, item *fromItem)
}

// tableRef is a table or a file, as written.
type tableRef struct {
	pos     int
	parts   []ident
	server  Ident
	file    string
	dynamic bool // its name is not known until it runs
}

type tableFunc struct {
	name    ident
	path    []ident // as written, unless it is syntax that only looks like a call
	args    []expr
	names   []ident // of the parameters, for as many args as path has
	columns []ident // declared by COLUMNS or WITH
	spreads bool    // it gives a column for each field of its argument
	zips    bool    // it gives a column for each argument
}

type joinGroup struct {
	items []*fromItem
}

// reshape is PIVOT, UNPIVOT, MATCH_RECOGNIZE or MODEL: it takes some columns of its input and adds others.
type reshape struct {
	input    []*fromItem
	consumed []ident
	dropRest bool
	added    []selectItem
	rules    []selectItem // compute added columns from each other
	open     *expr        // feeds columns whose names depend on the data
	clauses  []clause
}

// remoteQuery is a query that runs on a linked server.
type remoteQuery struct {
	server Ident
	query  *query
}

// statement is a parsed statement.
type statement struct {
	kind      Kind
	pos       int
	text      string
	action    action // nil if it does nothing to lineage, or could not be read
	issues    []issue
	guarded   bool         // by a condition, or a handler of errors
	doubtful  bool         // read only in part, so that even its edges are guesses
	quiet     bool         // control flow: worth listing only if it reads a table
	endsBlock bool         // the outermost one, and with it its variables
	inner     []*statement // those of a block or a string that it runs
	schema    Ident        // the default for inner, if they have their own
}

// action is what a statement does.
type action interface {
	run(a *analyzer)
}

// insert writes the rows of a query into tables or files. COPY and its kin are inserts too.
type insert struct {
	with    with
	targets []insertTarget
	output  returning
}

type insertTarget struct {
	table      *tableRef
	through    rowSource // in place of table: a query that is written like one
	alias      ident
	columns    []ident
	static     []ident // partition columns that are given a value
	source     *query
	byName     bool
	inPart     bool // it fills a field or an element of some column
	overwrite  bool
	rowAlias   ident   // what the new row is called in the assignments
	rowColumns []ident // and its columns
	upsert     []assignment
	clauses    []clause
}

// modify is UPDATE, DELETE, MERGE or TRUNCATE.
type modify struct {
	with    with
	kind    Kind
	targets []*fromItem // those that name an item of from stand for that item
	from    []*fromItem
	sets    []assignment
	inserts []mergeInsert
	orphans []assignment // of rows that the source lacks
	setAll  []*star      // UPDATE SET *
	clauses []clause
	output  returning
}

// assignment gives one column a value, or several columns the row of a query.
type assignment struct {
	columns [][]ident
	value   expr
}

type mergeInsert struct {
	columns []ident
	values  []expr // none means the source's row
}

// returning is RETURNING or OUTPUT.
type returning struct {
	nested    bool // its rows go to an enclosing query
	items     []selectItem
	table     *tableRef
	columns   []ident
	variables []ident
}

type create struct {
	refresh    dataChange // by which a dynamic table fills itself
	object     Object     // its names are as written
	name       *tableRef
	temporary  bool
	query      *query
	like       []model // lend their columns
	clone      bool    // and their rows
	last       []Ident // the partition columns, which may go to the end of the table
	keepsOrder bool    // its format leaves them where they are
	nullKeys   bool    // its primary key may hold NULL
}

// model is a Model as written, with what it lends beyond the names and types of its columns.
type model struct {
	Model
	ref                                     *tableRef
	at                                      int // how many of the declared columns come before its own
	defaults, generated, identity, comments bool
}

type routine struct {
	object     Object
	name       *tableRef
	parameters []parameter
	searchPath []Ident // if it sets its own
	body       []*statement
	unread     bool // its body is in another language

	// What a trigger calls the rows that fired it, one at a time and as tables.
	rowAliases, tableAliases []ident

	returns          []ident   // the columns of RETURNS TABLE
	returnsLike      *tableRef // the type of RETURNS SETOF, which may be a table
	returnsIn        ident     // the table variable that holds the result
	returnsTable     bool
	returnsLast      bool // only its last statement gives rows
	outputsAreResult bool // its OUT parameters are the columns of its result
	makesTemporary   bool
}

// callStatement calls a procedure. As a query it is the rows that the procedure returns.
type callStatement struct {
	name    *tableRef
	args    []argument
	asValue bool // its result is one value, like that of a function
}

type argument struct {
	name  ident // of the parameter, if it is given
	value expr
}

// firing is the EXECUTE FUNCTION of a trigger.
type firing struct {
	function *tableRef
}

// returnValue is RETURN, RETURN NEXT or PIPE ROW.
type returnValue struct {
	value   expr
	isVague bool // it is a row whose columns cannot be told apart
}

// alter is ALTER, RENAME, COMMENT or DROP.
type alter struct {
	changes []Change // their names are as written
	skipped []string
	touched []*tableRef
	moves   [][2]*tableRef // partitions, from and to
}

// assign gives variables their values. It has none to give where it only evaluates a condition.
type assign struct {
	variables []ident
	value     expr
	query     *query
	cursor    ident
	declares  bool
}

// sequence is several actions in one statement.
type sequence []action

type use struct {
	database Ident
	schemas  []Ident
}
