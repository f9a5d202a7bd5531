package harvest_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/snowflake"
	"github.com/stocktake/stocktake/harvest"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

// A pushRig has read a fake account as the source "sf", whose map sets PII and TIER.
type pushRig struct {
	*rig.Rig
	account *fake.Server
	// onCall, if set, sees each call to the account first, and may fail it.
	onCall atomic.Pointer[func() error]
	wire   http.Transport
}

func (r *pushRig) RoundTrip(request *http.Request) (*http.Response, error) {
	if see := r.onCall.Load(); see != nil {
		if err := (*see)(); err != nil {
			return nil, err
		}
	}
	return r.wire.RoundTrip(request)
}

// afterAlter calls then before every call that follows an ALTER.
func (r *pushRig) afterAlter(then func() error) {
	altered := false
	see := func() error {
		if altered = altered || len(r.alters()) > 0; altered {
			return then()
		}
		return nil
	}
	r.onCall.Store(&see)
}

func govTag(name string) fake.TagName { return fake.TagName{"GOV", "TAGS", name} }

func newPushRig(t *testing.T, tables ...fake.Table) *pushRig {
	r := &pushRig{account: fake.Start()}
	t.Cleanup(r.account.Close)
	t.Cleanup(r.wire.CloseIdleConnections)
	r.account.Put(append(tables, fake.Table{Database: "D", Schema: "S", Name: "T", Columns: fake.Columns("A", "B")})...)
	r.account.CreateTag(govTag("PII"))
	r.account.CreateTag(govTag("TIER"), "gold", "silver")
	c := snowflake.Connector{RetryWait: time.Microsecond, HTTPClient: &http.Client{Transport: r}}
	r.Rig = rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{c}})
	r.Put(harvest.Spec{Code: "sf", URL: r.account.URL()})
	r.Sync("sf")
	r.setMap(harvest.TagRule{From: harvest.WrittenTags, Match: "pii", Tag: "gov.tags.pii", Value: "yes"},
		harvest.TagRule{From: harvest.WrittenTags, Match: "tier:*", Tag: `GOV."TAGS".TIER`})
	return r
}

func (r *pushRig) setMap(rules ...harvest.TagRule) {
	_, err := r.Harvester.SetTagMap(r.T.Context(), "sf", rules)
	require.NoError(r.T, err)
}

func (r *pushRig) retag(key string, tags ...string) {
	_, err := r.Catalog.Annotate(r.T.Context(), rig.Key(key), catalog.Annotation{Tags: catalog.ListEdit{Add: tags, Clear: true}})
	require.NoError(r.T, err)
}

func (r *pushRig) alters() (found []string) {
	for _, statement := range r.account.TakeLog().Statements {
		if strings.HasPrefix(statement, "ALTER") {
			found = append(found, statement)
		}
	}
	return found
}

// push checks that the preview wrote nothing and, if all went well, that it was exact.
func (r *pushRig) push(options harvest.PushOptions) (run harvest.Run, lines []string) {
	r.account.TakeLog()
	preview, err := r.Harvester.PreviewPush(r.T.Context(), "sf", options)
	require.NoError(r.T, err)
	require.Empty(r.T, r.alters())
	run, err = r.Harvester.Push(r.T.Context(), "sf", options)
	require.NoError(r.T, err)
	if run.State == harvest.Succeeded {
		require.ElementsMatch(r.T, preview.Lines, r.RawLines(run))
	}
	for _, line := range r.RawLines(run) {
		lines = append(lines, fmt.Sprintf("%s %s %s>%s", line.Key.Place(), strings.TrimPrefix(line.Field, "GOV.TAGS."), line.Old, line.New))
	}
	return run, lines
}

func TestPushSendsOnlyTheDifferences(t *testing.T) {
	r := newPushRig(t)
	r.retag("sf.D", "tier:silver")
	r.retag("sf.D.S", "PII")
	r.retag("sf.D.S.T", "tier:silver", "unmapped")
	r.retag("sf.D.S.T.A", "pii", "tier: gold")
	r.retag("sf.D.S.T.B", "pii")
	feed := r.Feed()
	run, lines := r.push(harvest.PushOptions{})
	assert.Equal(t, []string{"D TIER >silver", "D.S PII >yes", "D.S.T TIER >silver", "D.S.T.A PII >yes", "D.S.T.A TIER >gold", "D.S.T.B PII >yes"}, lines)
	assert.Equal(t, harvest.KindPush, run.Kind)
	assert.Equal(t, 5, run.Changed)
	assert.Len(t, r.alters(), 4, "a table's columns share a statement")
	assert.Equal(t, map[string]string{"PII": "yes", "TIER": "gold"}, r.account.Tags("D", "S", "T", "A"))
	assert.Equal(t, feed, r.Feed(), "no asset changed")

	_, lines = r.push(harvest.PushOptions{})
	assert.Empty(t, lines)
	assert.Empty(t, r.alters())

	r.retag("sf.D.S.T.A", "tier:silver")
	_, lines = r.push(harvest.PushOptions{})
	assert.Equal(t, []string{"D.S.T.A PII yes>", "D.S.T.A TIER gold>silver"}, lines)

	r.setMap()
	_, lines = r.push(harvest.PushOptions{})
	assert.Len(t, lines, 5)
	assert.Empty(t, r.account.Tags("D", "S", "T", "B"))
	_, err := r.Harvester.PreviewPush(t.Context(), "sf", harvest.PushOptions{})
	assert.ErrorContains(t, err, "has no tag map")
}

func TestPushUnsetsOnlyWhatItSet(t *testing.T) {
	r := newPushRig(t)
	r.account.SetTag(govTag("PII"), "yes", "D", "S", "T", "A")
	r.account.SetTag(govTag("PII"), "no", "D", "S", "T", "B")
	for _, key := range []string{"sf.D.S.T", "sf.D.S.T.A", "sf.D.S.T.B"} {
		r.retag(key, "pii")
	}
	run, lines := r.push(harvest.PushOptions{})
	assert.Equal(t, []string{"D.S.T PII >yes"}, lines)
	assert.Contains(t, strings.Join(run.Notes, "\n"), `somebody else set GOV.TAGS.PII on sf.D.S.T.B to "no"`)
	_, lines = r.push(harvest.PushOptions{Overwrite: true})
	assert.Equal(t, []string{"D.S.T.B PII no>yes"}, lines)

	r.account.SetTag(govTag("PII"), "theirs", "D", "S", "T")
	r.setMap()
	_, lines = r.push(harvest.PushOptions{Overwrite: true})
	assert.Equal(t, []string{"D.S.T.B PII yes>"}, lines)
	assert.Equal(t, map[string]string{"PII": "yes"}, r.account.Tags("D", "S", "T", "A"))
	assert.Equal(t, map[string]string{"PII": "theirs"}, r.account.Tags("D", "S", "T"))
}

func TestPushFollowsRenamesAndRebuilds(t *testing.T) {
	r := newPushRig(t)
	r.retag("sf.D.S.T.A", "pii")
	r.push(harvest.PushOptions{})
	r.account.Put(fake.Table{Database: "D", Schema: "S", Name: "T", Columns: fake.Columns("A", "B")})
	r.Sync("sf")
	_, lines := r.push(harvest.PushOptions{})
	assert.Equal(t, []string{"D.S.T.A PII >yes"}, lines)

	r.account.Rename("Z", "D", "S", "T", "A")
	r.account.Rename("U", "D", "S", "T")
	r.retag("sf.D.S.T.A")
	run, _ := r.push(harvest.PushOptions{})
	assert.Equal(t, harvest.Partial, run.State, "the catalogue still has the old name")
	r.Sync("sf")
	_, lines = r.push(harvest.PushOptions{})
	assert.Equal(t, []string{"D.S.U.Z PII yes>"}, lines)
}

func TestPushQuotesNamesAndValues(t *testing.T) {
	const name, text = `x" SET TAG a = 'b'; --.\`, `it's \' ; DROP TABLE t -- "é"` + "\n2"
	var tables []fake.Table
	for _, kind := range []string{"DYNAMIC", "ICEBERG", "EXTERNAL TABLE", "VIEW", "MATERIALIZED VIEW"} {
		table := fake.Table{Database: name, Schema: kind, Name: name, Type: kind, Columns: fake.Columns(name)}
		if strings.HasSuffix(kind, "VIEW") {
			table.SQL = "select 1"
		}
		tables = append(tables, table)
	}
	r := newPushRig(t, tables...)
	r.account.CreateTag(govTag(`no"te`))
	r.setMap(harvest.TagRule{From: harvest.WrittenDescription, Tag: `gov.tags."no""te"`})
	for _, table := range tables {
		_, err := r.Catalog.Annotate(t.Context(), catalog.Key{"sf", name, table.Schema, name, name}, catalog.Annotation{Description: new(text)})
		require.NoError(t, err)
	}

	r.account.SetQuirks(fake.Quirks{FoldsQuoted: true})
	run, _ := r.push(harvest.PushOptions{})
	require.Len(t, run.Unread, len(tables))
	assert.Contains(t, run.Unread[0].Reason, "QUOTED_IDENTIFIERS_IGNORE_CASE")
	assert.Empty(t, r.alters())

	r.account.SetQuirks(fake.Quirks{})
	run, _ = r.push(harvest.PushOptions{})
	assert.Empty(t, run.Unread)
	for _, table := range tables {
		assert.Equal(t, map[string]string{`no"te`: text}, r.account.Tags(name, table.Schema, name, name))
	}
}

func TestPushReportsWhatIsRefused(t *testing.T) {
	r := newPushRig(t)
	r.retag("sf.D.S.T", "pii")
	r.retag("sf.D.S.T.A", "pii")
	r.push(harvest.PushOptions{})
	r.retag("sf.D.S.T.A", "tier:tin")
	r.retag("sf.D.S.T.B", "tier:gold")
	r.retag("sf.D.S.T", "tier:"+strings.Repeat("x", 150), "tier:"+strings.Repeat("y", 150))
	run, lines := r.push(harvest.PushOptions{})
	assert.Equal(t, harvest.Partial, run.State)
	assert.Equal(t, []string{"D.S.T.B TIER >gold"}, lines)
	assert.Contains(t, fmt.Sprint(run.Unread), "Snowflake takes 256")
	assert.Equal(t, map[string]string{"PII": "yes"}, r.account.Tags("D", "S", "T", "A"), "it stays until its successor is set")

	r.retag("sf.D.S.T", "pii")
	r.retag("sf.D.S.T.A", "pii", "tier:gold")
	r.account.SetQuirks(fake.Quirks{IgnoresAlter: true})
	run, lines = r.push(harvest.PushOptions{})
	assert.Empty(t, lines)
	assert.Contains(t, fmt.Sprint(run.Unread), "was read back")

	r.account.SetQuirks(fake.Quirks{})
	r.Put(harvest.Spec{Code: "sf", Settings: map[string]string{"push_role": ""}})
	run, _ = r.push(harvest.PushOptions{})
	assert.Contains(t, fmt.Sprint(run.Unread), "Insufficient privileges")
}

func TestPushKeepsATagThatItCouldNotReadBack(t *testing.T) {
	r := newPushRig(t)
	r.retag("sf.D.S.T.A", "pii")
	r.afterAlter(func() error { return assert.AnError })
	run, err := r.Harvester.Push(t.Context(), "sf", harvest.PushOptions{})
	require.NoError(t, err)
	assert.Equal(t, harvest.Partial, run.State)

	r.onCall.Store(nil)
	r.retag("sf.D.S.T.A")
	_, lines := r.push(harvest.PushOptions{})
	assert.Equal(t, []string{"D.S.T.A PII yes>"}, lines)
}

func TestAStoppedPushFinishesItsItem(t *testing.T) {
	r := newPushRig(t)
	r.retag("sf.D.S", "pii")
	r.retag("sf.D.S.T", "pii")
	ctx, cancel := context.WithCancel(t.Context())
	var busy error
	r.afterAlter(func() error {
		r.onCall.Store(nil)
		_, busy = r.Harvester.Sync(t.Context(), "sf", harvest.SyncOptions{})
		cancel()
		return nil
	})
	run, err := r.Harvester.Push(ctx, "sf", harvest.PushOptions{})
	require.ErrorIs(t, err, harvest.ErrStopped)
	require.ErrorIs(t, busy, catalog.ErrConflict)
	assert.Equal(t, []string{"change sf.D.S GOV.TAGS.PII"}, r.Lines(run))
	assert.Empty(t, r.account.Tags("D", "S", "T"))
	assert.Equal(t, harvest.Succeeded, r.Sync("sf").State)
	assert.Empty(t, r.alters(), "a sync pushes nothing")
}

func TestTagMapsAreChecked(t *testing.T) {
	r := newPushRig(t)
	for _, rule := range []harvest.TagRule{
		{From: "colour", Tag: "A.B.C"}, {From: "tag", Tag: "PII"}, {From: "tag", Tag: "A.B.C = 'x'"},
		{From: "tag", Tag: "A.B.C", Value: strings.Repeat("x", 257)},
	} {
		_, err := r.Harvester.AddTagRule(t.Context(), "sf", rule)
		require.ErrorIs(t, err, catalog.ErrInvalid, rule)
	}
	again := harvest.TagRule{From: "tag", Match: "PII", Tag: "GOV.TAGS.PII", Value: "true"}
	_, err := r.Harvester.AddTagRule(t.Context(), "sf", again)
	require.NoError(t, err)
	rules, err := r.Harvester.RemoveTagRule(t.Context(), "sf", 1)
	require.NoError(t, err)
	assert.Equal(t, harvest.TagMap{again}, rules)
	_, err = r.Harvester.RemoveTagRule(t.Context(), "sf", 2)
	require.ErrorIs(t, err, catalog.ErrNotFound)

	script, err := r.Harvester.PushGrants(t.Context(), "sf")
	require.NoError(t, err)
	assert.Contains(t, script, `CREATE TAG IF NOT EXISTS "GOV"."TAGS"."PII";`)
	assert.Contains(t, script, `GRANT APPLY TAG ON ACCOUNT TO ROLE "TAGGER";`)
}
