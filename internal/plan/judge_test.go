package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/plan"
)

func TestJudgeRule(t *testing.T) {
	type absence = model.Absence
	gone := func(holds model.Holds, judged bool) *absence {
		return &absence{Since: time.Unix(1, 0), Reason: model.ReasonGone, Holds: holds, Judged: judged}
	}
	// An outcome is the status afterwards, or "doomed", with the holds and whether it is news.
	type outcome struct {
		status string
		holds  model.Holds
		news   bool
	}
	const report, mark, del = model.Report, model.Mark, model.Delete
	for name, tc := range map[string]struct {
		policy model.Policy
		own    *absence
		// other is the policy of a second claimant, if there is one, and theirs its absence.
		other  model.Policy
		theirs *absence
		judge  plan.Judge
		sight  model.Holds
		roams  bool
		want   outcome
	}{
		"report":                {policy: report, own: gone(0, false), want: outcome{"present", 0, true}},
		"report, again":         {policy: report, own: gone(0, true), want: outcome{"present", 0, false}},
		"mark":                  {policy: mark, own: gone(0, false), want: outcome{"missing", 0, true}},
		"mark, after report":    {policy: mark, own: gone(0, true), want: outcome{"missing", 0, true}},
		"delete":                {policy: del, own: gone(0, false), want: outcome{"doomed", 0, false}},
		"seen in a later pass":  {policy: del, want: outcome{"present", 0, false}},
		"narrowed":              {policy: del, own: gone(model.HoldNarrowed, false), want: outcome{"missing", model.HoldNarrowed, true}},
		"proved, then narrowed": {policy: del, own: gone(0, true), sight: model.HoldNarrowed, want: outcome{"missing", 0, true}},
		"another login":         {policy: del, own: gone(model.HoldIdentity, false), want: outcome{"missing", model.HoldIdentity, true}},
		"another login, accepted": {
			policy: del, own: gone(model.HoldIdentity|model.HoldRestored, true), judge: plan.Judge{AcceptLoss: true}, want: outcome{"doomed", 0, false},
		},
		"accepting is no proof": {
			policy: del, own: gone(model.HoldFiltered, false), judge: plan.Judge{AcceptLoss: true}, want: outcome{"missing", model.HoldFiltered, true},
		},
		"accepting decides no proposal": {
			policy: del, own: gone(model.HoldProposal, false), judge: plan.Judge{AcceptLoss: true}, want: outcome{"missing", model.HoldProposal, true},
		},
		"mass loss": {
			policy: del, own: gone(0, false), judge: plan.Judge{MassLoss: map[string]bool{"d": true}}, want: outcome{"missing", model.HoldMassLoss, true},
		},
		"mass loss is stored under report too": {
			policy: report, own: gone(0, false), judge: plan.Judge{MassLoss: map[string]bool{"d": true}}, want: outcome{"present", model.HoldMassLoss, true},
		},
		"mass loss elsewhere": {policy: del, own: gone(0, false), judge: plan.Judge{MassLoss: map[string]bool{"e": true}}, want: outcome{"doomed", 0, false}},
		"it may have roamed":  {policy: del, own: gone(0, false), judge: plan.Judge{Obscured: true}, roams: true, want: outcome{"missing", model.HoldUnread, true}},
		"it cannot roam":      {policy: del, own: gone(0, false), judge: plan.Judge{Obscured: true}, want: outcome{"doomed", 0, false}},
		"another shows it":    {policy: del, own: gone(0, false), other: del, want: outcome{"present", 0, false}},
		"both delete":         {policy: del, own: gone(0, false), other: del, theirs: gone(0, true), want: outcome{"doomed", 0, false}},
		"the other marks":     {policy: del, own: gone(0, false), other: mark, theirs: gone(0, true), want: outcome{"missing", 0, true}},
		"the other reports":   {policy: mark, own: gone(0, false), other: report, theirs: gone(0, true), want: outcome{"present", 0, true}},
		"the other is held": {
			policy: del, own: gone(0, false), other: del, theirs: gone(model.HoldFiltered, true), want: outcome{"missing", model.HoldFiltered, true},
		},
		"the other's run has not ended": {policy: del, own: gone(0, false), other: del, theirs: gone(0, false), want: outcome{"missing", 0, true}},
		"the other was removed": {
			policy: del, own: gone(0, false), other: report, theirs: &absence{Reason: model.ReasonRemoved, Judged: true}, want: outcome{"doomed", 0, false},
		},
	} {
		rec := &store.Record{Node: store.Node{
			ID: model.RecordID(3), Kind: model.KindTable, Status: model.Present, Claims: []store.Claim{{Source: "own", Absence: tc.own, Roams: tc.roams}},
		}}
		if tc.other != "" {
			rec.Claims = append(rec.Claims, store.Claim{Source: "other", Absence: tc.theirs})
		}
		judge := tc.judge
		judge.Source, judge.Policies = "own", map[string]model.Policy{"own": tc.policy, "other": tc.other}
		ruling := judge.Rule(rec, model.Key{"s", "d", "t"}, plan.Finding{Assets: []model.ID{rec.ID}, Sight: tc.sight})

		absence, _ := rec.Absence()
		got := outcome{string(rec.Status), absence.Holds, len(ruling.Lines) > 0}
		if len(ruling.Doomed) > 0 {
			got.status = "doomed"
		}
		assert.Equal(t, tc.want, got, name)
	}
}

func TestMassLoss(t *testing.T) {
	type counts = map[string]int
	assert.Equal(t, map[string]bool{"a": true}, plan.MassLoss(counts{"a": 10, "b": 1}, counts{"a": 9, "b": 50}))
	assert.Empty(t, plan.MassLoss(counts{"a": 10}, counts{"a": 10}), "only half")
	assert.Empty(t, plan.MassLoss(counts{"a": 9}, nil), "too few")
	assert.Len(t, plan.MassLoss(counts{"a": 5, "b": 5}, counts{"c": 9}), 2, "over the whole system")
}
