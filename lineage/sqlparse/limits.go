package sqlparse

import (
	"errors"
	"fmt"
)

// MaxBytes is the size of the longest text that [Analyze] takes.
const MaxBytes = 256 << 20

// ErrTooLarge is returned for a text longer than [MaxBytes].
var ErrTooLarge = errors.New("SQL text is too large")

// A statement that passes one of these limits gets a [ProblemLimit]; the rest of the script is still read.
const (
	maxTokens     = 4_000_000 // between two terminators
	maxDepth      = 1_000     // nesting of expressions, queries, joins and routines
	maxSources    = 1_000     // tables in one FROM clause
	maxColumns    = 100_000   // in one table or query
	maxChain      = 10_000    // queries and tables through which one unexpanded *, or a record, passes
	maxStatements = 1_000_000 // in one text, with those of its routines
	maxCallDepth  = 32        // calls within calls
	maxFollowed   = 5_000     // statements of routines that are run for the calls of one statement
	maxSpellings  = 16        // texts that one variable may hold, over the branches that set it

	tooManyTokens = "statement of more than 4,000,000 tokens"
)

// A few lines of SQL can describe lineage of any size, so the resolver draws on an allowance of steps
// that grows with the text. One step is about one column copied or one link followed.
const (
	baseSteps         = 4_000_000
	stepsPerStatement = 100_000
	stepsPerByte      = 64
	stepsPerResult    = 32 // an edge, flow or use takes that much more memory than a step
	sourcesPerStep    = 8  // looked through for a name
	refolding         = 2  // net lineage may cost this many times what its statements did
)

// issue is a Problem whose position is still an offset. The parser and the resolver give up on a
// statement by panicking with one.
type issue struct {
	kind    ProblemKind
	pos     int
	message string
}

func tooWide(pos int) *issue {
	return &issue{ProblemLimit, pos, fmt.Sprintf("more than %d columns", maxColumns)}
}

func tooDeep(pos int) *issue {
	return &issue{ProblemLimit, pos, fmt.Sprintf("nested more than %d levels deep", maxDepth)}
}

// attempt runs f and returns the issue with which it gave up, if any.
func attempt(f func()) (failure *issue) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if failure, ok = r.(*issue); !ok {
				panic(r)
			}
		}
	}()
	f()
	return nil
}
