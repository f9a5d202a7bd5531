package access_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func person(subject, name string, roles ...string) access.Identity {
	who := access.Identity{Issuer: "https://id.example", Subject: subject, Name: name}
	for _, role := range roles {
		who.Grants = append(who.Grants, access.Grant{Role: role})
	}
	return who
}

func (e *estate) admit(who access.Identity) catalog.Actor {
	e.t.Helper()
	actor, err := e.control.Admit(e.t.Context(), who)
	require.NoError(e.t, err)
	return actor
}

// grants lists the roles of each user.
func (e *estate) grants() map[string][]string {
	users, err := e.control.Users(e.t.Context())
	require.NoError(e.t, err)
	all := map[string][]string{}
	for _, user := range users {
		all[user.Name] = nil
		for _, grant := range user.Grants {
			all[user.Name] = append(all[user.Name], grant.String())
		}
	}
	return all
}

func TestAnIdentityTakesOverNobody(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	e.user("admin", access.Grant{Role: access.Sysadmin})
	e.user("left")
	require.NoError(t, e.control.RemoveUser(t.Context(), "left"))
	elsewhere := person("1", "admin", access.Reader)
	elsewhere.Issuer = "https://other.example"
	assert.EqualValues(t, "Admin-2", e.admit(person("1", "Admin", access.Reader)))
	assert.EqualValues(t, "admin-3", e.admit(person("2", "admin", access.Reader)))
	assert.EqualValues(t, "admin-4", e.admit(elsewhere))
	assert.EqualValues(t, "Admin-2", e.admit(person("1", "renamed", access.Reader)))
	assert.EqualValues(t, "left-2", e.admit(person("3", "left", access.Reader)), "schedules may still name the former user")
	assert.EqualValues(t, "tester-2", e.admit(person("4", "tester", access.Reader)), "the program's own name")
	assert.EqualValues(t, "Zoë-O-Neil", e.admit(person("5", " (Zoë O'Neil)", access.Reader)))
	assert.EqualValues(t, "idp-6", e.admit(person("idp|6", "", access.Reader)))
	assert.Len(t, e.admit(person("7", strings.Repeat("x", 500), access.Reader)), 100)
	assert.Equal(t, []string{"sysadmin"}, e.grants()["admin"])

	require.NoError(t, e.control.RemoveUser(t.Context(), "left-2"))
	assert.EqualValues(t, "left-2", e.admit(person("3", "left", access.Reader)), "their own former name")
	_, err := e.control.Admit(t.Context(), person("", "admin", access.Reader))
	assert.ErrorIs(t, err, catalog.ErrInvalid)
	_, err = e.control.CreateToken(t.Context(), "admin-2", access.TokenOptions{})
	assert.ErrorContains(t, err, "uses its tokens")
}

func TestAnImportedIdentityTakesOverNobody(t *testing.T) {
	from := newEstate(t, catalog.Mark)
	from.admit(person("1", "admin", access.Reader))
	session, err := from.control.BeginSessionAs(t.Context(), person("1", "admin", access.Reader), time.Hour)
	require.NoError(t, err)
	var export strings.Builder
	_, err = from.Catalog.Export(t.Context(), &export)
	require.NoError(t, err)

	to := &estate{Rig: rig.New(t, nil, harvest.Options{}), t: t}
	to.control = access.New(to.Catalog)
	to.user("admin", access.Grant{Role: access.Sysadmin})
	_, err = to.Catalog.Import(t.Context(), strings.NewReader(export.String()))
	require.NoError(t, err)
	assert.EqualValues(t, "admin-2", to.admit(person("1", "admin", access.Reader)))
	_, err = to.control.ResumeSession(t.Context(), session)
	assert.ErrorIs(t, err, access.ErrBadToken)
}

func TestRolesFollowTheLatestSignIn(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	_, err := e.control.Admit(t.Context(), person("1", "ada"))
	require.ErrorIs(t, err, catalog.ErrDenied)
	assert.Empty(t, e.grants(), "no role, no user")

	old := person("1", "ada", access.Steward, access.Reader)
	old.At = time.Now().Add(-time.Minute)
	ctx := catalog.WithActor(t.Context(), e.admit(old))
	require.NoError(t, tag(ctx, e, "s.d"))
	_, err = e.control.SetUser(t.Context(), "ada", access.UserEdit{Revoke: old.Grants[:1]})
	assert.ErrorContains(t, err, "out of the group")
	_, err = e.control.SetUser(t.Context(), "ada", access.UserEdit{Grant: old.Grants[1:]})
	require.NoError(t, err)

	e.admit(person("1", "ada"))
	e.admit(old)
	assert.Equal(t, []string{"reader"}, e.grants()["ada"], "what was given here stays, and an old token brings nothing back")

	_, err = e.control.SetUser(t.Context(), "ada", access.UserEdit{Revoke: old.Grants[1:]})
	require.NoError(t, err)
	session, err := e.control.BeginSessionAs(t.Context(), person("1", "ada", access.Reader), time.Hour)
	require.NoError(t, err)
	_, err = e.control.BeginSessionAs(t.Context(), person("1", "ada"), time.Hour)
	assert.ErrorContains(t, err, "no role")
	assert.Empty(t, e.grants()["ada"], "the loss is stored though the sign-in is refused")
	_, err = e.control.ResumeSession(t.Context(), session)
	assert.ErrorIs(t, err, access.ErrBadToken)
}

func TestARoleFromASignInOverABranch(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	who := person("1", "ada", "no-such-role")
	who.Grants = append(who.Grants, access.Grant{Role: access.Steward, Over: rig.Key("s.d.later")})
	_, err := e.control.Admit(t.Context(), who)
	require.ErrorContains(t, err, "not catalogued")

	e.world.Create("d.later.t(id)")
	e.Sync("s")
	ctx := catalog.WithActor(t.Context(), e.admit(who))
	assert.NoError(t, tag(ctx, e, "s.d.later.t"))
	assert.Error(t, tag(ctx, e, "s.d.hr.staff"))
	assert.Equal(t, []string{"steward over s.d.later (from sign-in)"}, e.grants()["ada"])

	e.world.Rename("d.later", "d.renamed")
	e.Sync("s")
	e.admit(who)
	assert.NoError(t, tag(ctx, e, "s.d.renamed.t"), "the former key still names the branch")
}

func TestSwitchingOffEndsSessionsForGood(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	e.user("local", access.Grant{Role: access.Reader})
	token, who := e.token("local", 0), person("1", "ada", access.Reader)
	for name, begin := range map[string]func() (string, error){
		"local": func() (string, error) { return e.control.BeginSession(t.Context(), token) },
		"ada":   func() (string, error) { return e.control.BeginSessionAs(t.Context(), who, time.Hour) },
	} {
		resume := func(secret string) catalog.Actor {
			actor, _ := e.control.ResumeSession(t.Context(), secret)
			return actor
		}
		before, err := begin()
		require.NoError(t, err)
		e.switchOff(name, false)
		require.EqualValues(t, name, resume(before), "they were on already")
		e.switchOff(name, true)
		_, err = begin()
		require.ErrorContains(t, err, "switched off")
		e.switchOff(name, false)
		assert.Empty(t, resume(before))

		after, err := begin()
		require.NoError(t, err)
		assert.EqualValues(t, name, resume(after))
		require.NoError(t, e.control.RemoveUser(t.Context(), name))
		e.user(name, access.Grant{Role: access.Reader})
		assert.Empty(t, resume(after), "a namesake")
	}
}

type countingStore struct {
	catalog.Store
	writes atomic.Int32
}

func (s *countingStore) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	s.writes.Add(1)
	return s.Store.Update(ctx, fn)
}

func TestAdmittingWritesOnlyWhatChanged(t *testing.T) {
	store := &countingStore{Store: memstore.New()}
	e := &estate{Rig: rig.New(t, store, harvest.Options{}), t: t}
	e.control = access.New(e.Catalog)
	e.Add("s", catalog.Mark, toy.New("d.sales.a(id)"))
	e.Sync("s")
	who := person("1", "ada", access.Reader, access.Reader, "no-such-role")
	who.Grants = append(who.Grants, access.Grant{Role: access.Steward, Over: rig.Key("s.d")})
	e.admit(who)
	off := person("2", "off", access.Reader)
	e.switchOff(string(e.admit(off)), true)

	store.writes.Store(0)
	who.Grants[0], who.Grants[3] = who.Grants[3], who.Grants[0]
	e.admit(who)
	for _, refused := range []access.Identity{person("2", "off", access.Sysadmin), person("3", "stranger")} {
		_, err := e.control.Admit(t.Context(), refused)
		assert.ErrorIs(t, err, catalog.ErrDenied)
	}
	assert.Zero(t, store.writes.Load())
}

func TestRolesFromASignInLapseWithoutAnother(t *testing.T) {
	const day = 24 * time.Hour
	e := newEstate(t, catalog.Mark)
	who := person("1", "ada", access.Sysadmin)
	ada := catalog.WithActor(t.Context(), e.admit(who))
	e.Advance(20 * day)
	e.admit(who)
	e.Advance(20 * day)
	e.sync(ada)

	e.Advance(11 * day)
	_, err := e.Harvester.Sync(ada, "s", harvest.SyncOptions{})
	require.ErrorIs(t, err, catalog.ErrDenied)
	require.ErrorContains(t, err, "ada has not signed in for 30 days")

	_, err = e.control.SetUser(t.Context(), "ada", access.UserEdit{Grant: []access.Grant{{Role: access.Steward}}})
	require.NoError(t, err)
	require.NoError(t, tag(ada, e, "s.d.sales.a"), "a role that was given by hand stays")
	_, err = e.Harvester.Sync(ada, "s", harvest.SyncOptions{})
	require.ErrorIs(t, err, catalog.ErrDenied)
	assert.Equal(t, []string{"sysadmin (lapsed until the next sign-in)", "steward"}, e.grants()["ada"])

	e.admit(who)
	e.sync(ada)
	assert.Equal(t, []string{"steward", "sysadmin (from sign-in)"}, e.grants()["ada"])
}

func TestALongSessionAsksForASignInOnceItsRolesLapse(t *testing.T) {
	const day = 24 * time.Hour
	e := newEstate(t, catalog.Mark)
	secret, err := e.control.BeginSessionAs(t.Context(), person("1", "ada", access.Reader), 90*day)
	require.NoError(t, err)
	e.Advance(29 * day)
	_, err = e.control.ResumeSession(t.Context(), secret)
	require.NoError(t, err)
	e.Advance(2 * day)
	_, err = e.control.ResumeSession(t.Context(), secret)
	require.ErrorIs(t, err, access.ErrBadToken)
}

func TestRolesThatWereNeverConfirmedLastFromWhenTheyWereSet(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	ada := catalog.WithActor(t.Context(), e.admit(person("1", "ada", access.Sysadmin)))
	require.NoError(t, e.Store.Update(t.Context(), func(w catalog.Writer) error {
		entries, err := w.Entries(t.Context(), catalog.EntryQuery{Keys: []string{"access/users/ada"}})
		require.NoError(t, err)
		before, _, found := strings.Cut(string(entries[0].Value), `,"confirmed"`)
		require.True(t, found)
		entries[0].Value = []byte(before + "}")
		return w.Write(t.Context(), &catalog.Batch{Entries: entries})
	}))
	e.sync(ada)
	e.Advance(31 * 24 * time.Hour)
	require.ErrorIs(t, tag(ada, e, "s.d.sales.a"), catalog.ErrDenied)
}
