package harvest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/scope"
)

func TestBriefGroupsNotesByCause(t *testing.T) {
	var notes []string
	for i := range 416 {
		notes = append(notes, fmt.Sprintf("my views/v%d.sql:3:1: unexpected \"x %d\"", i, i))
	}
	for _, name := range []string{"Sales", "Stock", "Staff", "Fleet"} {
		notes = append(notes, "the folders of "+name+" were not read")
	}
	notes = append(notes, "a.sql:1: the text is not UTF-8", "b.sql:1: the text is not UTF-8")
	assert.Equal(t, []string{
		`my views/v0.sql:3:1: unexpected "x 0" (416 like this; also my views/v1.sql:3:1, my views/v2.sql:3:1, my views/v3.sql:3:1, …)`,
		"the folders of Sales were not read (4 like this; also Stock, Staff, Fleet)",
		"a.sql:1: the text is not UTF-8", "b.sql:1: the text is not UTF-8",
	}, Brief(notes))
}

func TestOneCauseNeverCrowdsOutAnother(t *testing.T) {
	var run Run
	var notes []string
	var gaps []scope.Gap
	for i := range maxNotes + 500 {
		notes = append(notes, fmt.Sprintf("v%d.sql:1: it cannot be read", i))
	}
	for i := range maxUnread + 500 {
		gaps = append(gaps, scope.Gap{Place: scope.Place{fmt.Sprint(i)}, Reason: fmt.Sprintf("no right to t%d", i)})
	}
	run.warn(notes...)
	run.warn(notes[:2]...)
	run.warn("usage is unknown")
	assert.Equal(t, len(notes)+1, run.Warnings)
	require.Len(t, Brief(run.Notes), 3)
	assert.Equal(t, []string{moreNotes, "usage is unknown"}, Brief(run.Notes)[1:])

	run.couldNotRead(append(gaps, scope.Gap{Place: scope.Place{"z"}, Reason: "timed out"})...)
	require.Len(t, run.Unread, maxUnread+1)
	assert.Equal(t, "timed out", run.Unread[maxUnread].Reason)
}
