package sqlparse

import (
	"fmt"

	plain "github.com/stocktake/stocktake/internal/texts"
)

// Options say how to read a script. The zero value reads generic SQL and knows no tables.
type Options struct {
	Dialect Dialect
	// Database and Schema complete the names that lack them, until USE or SET search_path changes them.
	// Spell them as the database stores them. For MySQL, SQLite and Oracle either sets the one level
	// that there is. Empty adds nothing.
	Database, Schema string
	// Lookup gives the columns of tables that the script does not create. It is needed to expand *, and to
	// place a bare column in a join. Nil knows no tables.
	Lookup Lookup
	// Routines gives the routines that go by a name, as an earlier [Analyze] in the same dialect returned
	// them, so that calls can be followed. The name has the defaults applied. Where it gives none, or is
	// nil, those that the script has defined so far are taken.
	Routines func(name Table) []*Object
	// Joins asks for [Lineage.Joins].
	Joins bool
	// SearchPath, as an [Object] has it, stands in for Database and Schema. It is for reading that again.
	SearchPath []Table
	// Play is given each statement before the next is read. Then [Script.Statements] stays empty, and
	// [Script.Net] leaves out mere definitions. The Lookup must show what the statements so far have done. The
	// calls in a view are not followed, so that it shows only what the view itself depends on.
	Play func(*Statement)
}

// Analyze reads a script and derives its lineage. SQL that it cannot read is no error: that statement is
// partial, and the rest are still read. It fails only with [ErrTooLarge] or [ErrUnknownDialect].
//
// It is safe for concurrent use. The result shares memory with sql.
func Analyze(sql string, opts Options) (*Script, error) {
	if len(sql) > MaxBytes {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d; split it", ErrTooLarge, len(sql), MaxBytes)
	}
	if !opts.Dialect.valid() {
		return nil, fmt.Errorf("%w: %v", ErrUnknownDialect, opts.Dialect)
	}
	sql = plain.WithLineFeeds(sql)
	a := newAnalyzer(sql, opts)
	script := &Script{}
	buffer, _ := spareTokens.Get().(*[]token)
	p := newParser(sql, opts.Dialect, *buffer)
	defer p.release(buffer)
	p.knowsRoutines, p.findsJoins, p.texts = new(opts.Routines != nil), opts.Joins, newTexts(len(sql))
	p.count = new(int)
	for p.moreStatements() {
		script.Statements = a.statement(script.Statements, p.nextStatement())
	}
	a.steps = baseSteps + refolding*a.spent
	if failure := attempt(func() { script.Net = a.lineage(a.done, true) }); failure != nil {
		// No one statement is at fault, so the end of the text stands in for them all.
		end := a.locator.at(len(sql))
		problem := Problem{
			ProblemLimit, end, "the net lineage of this script is far larger than that of its statements: split it",
		}
		script.Statements = a.hand(script.Statements, Statement{Kind: KindUnknown, Pos: end, Problems: []Problem{problem}})
	}
	return script, nil
}

// analyzer resolves the statements of one script, in order.
type analyzer struct {
	*session
	dialect Dialect
	lookup  Lookup
	player  func(*Statement)
	sweepAt int // the number of known tables at which to let go of the idle ones
	epoch   int // counts the definitions and changes that were played
	locator locator
	work    *work // on the statement under way

	routines   func(Table) []*Object
	given      map[string][]*callee // by routines, under Dialect.Key
	defined    map[string][]*callee // by the script
	aliases    map[string]bool      // the keys of names that stand for other tables
	calling    []*routine           // those under way
	followed   int                  // statements that calls have run for the statement under way
	findsJoins bool

	steps int // left to spend
	spent int
	walks uint32
	stack []*node
}

func newAnalyzer(sql string, opts Options) *analyzer {
	a := &analyzer{
		session: newSession(), dialect: opts.Dialect, lookup: opts.Lookup, locator: locator{src: sql}, steps: baseSteps,
	}
	a.routines, a.findsJoins = opts.Routines, opts.Joins
	a.aliases = make(map[string]bool)
	a.given, a.defined = make(map[string][]*callee), make(map[string][]*callee)
	if a.dialect.has(twoLevels) {
		if opts.Schema == "" {
			opts.Schema = opts.Database
		}
		opts.Database = ""
	}
	a.database = exact(opts.Database).Ident
	if opts.Schema != "" {
		a.schemas = []Ident{exact(opts.Schema).Ident}
	}
	if opts.SearchPath != nil {
		a.schemas = nil
	}
	for _, place := range opts.SearchPath {
		a.database = place.Database
		if !place.Schema.IsZero() {
			a.schemas = append(a.schemas, place.Schema)
		}
	}
	a.firstSchemas, a.player = a.schemas, opts.Play
	return a
}

// statement resolves s and appends it, and any statements inside it, to list.
func (a *analyzer) statement(list []Statement, s *statement) []Statement {
	a.steps = min(max(a.steps, 0), baseSteps) + stepsPerStatement + stepsPerByte*len(s.text)
	if !a.called {
		a.followed = 0
	}
	w := &work{pos: s.pos, doubtful: s.doubtful, ctes: make(map[string]*cte)}
	a.work, w.reader = w, &w.root
	for _, found := range s.issues {
		a.problem(found)
	}
	out := Statement{Kind: s.kind, Pos: a.locator.at(s.pos), Text: s.text}
	if s.action != nil {
		if failure := attempt(func() { s.action.run(a); a.finish(&out) }); failure != nil {
			a.problem(*failure)
		}
	}
	out.Object, out.Result, out.Changes, out.Skipped = w.object, w.result, w.changes, w.skipped
	for _, found := range w.issues.items {
		out.Problems = append(out.Problems, a.public(found))
	}
	out.Problems = append(out.Problems, w.inherited...)
	hasLineage := out.In != nil || out.Edges != nil || out.Calls != nil
	if !s.quiet || hasLineage || !out.Complete() {
		list = a.hand(list, out)
	}
	if s.endsBlock && a.parent == nil {
		clear(a.variables)
	}
	if schemas := a.schemas; !s.schema.IsZero() {
		a.schemas = append([]Ident{s.schema}, schemas...)
		defer func() { a.schemas = schemas }()
	}
	for _, inner := range s.inner {
		list = a.statement(list, inner)
	}
	return list
}
