package access_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func (e *estate) ask(ctx context.Context, key string) catalog.Request {
	request, err := e.Catalog.RequestDeletion(ctx, rig.Key(key), "unused")
	require.NoError(e.t, err)
	return request
}

func (e *estate) deletionStatus(ctx context.Context, key string) catalog.DeletionStatus {
	status, err := e.Catalog.DeletionStatus(ctx, rig.Key(key))
	require.NoError(e.t, err)
	return status
}

func (e *estate) requests() []catalog.Request {
	open, err := e.Catalog.Requests(e.t.Context())
	require.NoError(e.t, err)
	return open
}

func TestATableTellsOfARequestToDeleteItsColumn(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	manager := e.user("manager", access.Grant{Role: access.MetadataManager})
	request := e.ask(manager, "s.d.sales.b.v")
	want := catalog.DeletionStatus{MayAsk: true, Fields: []catalog.Key{rig.Key("s.d.sales.b.v")}}
	assert.Equal(t, want, e.deletionStatus(manager, "s.d.sales.b"))
	for _, other := range []string{"s.d.sales.a", "s.d.sales.b.id", "s.d.sales.b.v"} {
		assert.Empty(t, e.deletionStatus(manager, other).Fields, other)
	}
	require.NoError(t, e.Catalog.RejectDeletion(manager, request.ID))
	assert.Empty(t, e.deletionStatus(manager, "s.d.sales.b").Fields)
}

func TestWhoeverMayCurateCanAskForADeletion(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	admin := e.user("admin", access.Grant{Role: access.Sysadmin})
	manager := e.user("manager", access.Grant{Role: access.MetadataManager})
	steward := e.user("steward", access.Grant{Role: access.Steward, Over: rig.Key("s.d.sales")})

	_, err := e.Catalog.RequestDeletion(steward, rig.Key("s.d.hr.staff"), "")
	require.ErrorIs(t, err, catalog.ErrDenied)
	_, err = e.Catalog.RequestDeletion(steward, rig.Key("s.d.sales.b"), strings.Repeat("x", 501))
	require.ErrorIs(t, err, catalog.ErrInvalid)
	assert.Equal(t, catalog.DeletionStatus{MayAsk: true}, e.deletionStatus(manager, "s.d.sales.b"))

	request := e.ask(steward, "s.d.sales.b")
	assert.Equal(t, 3, request.Assets)
	assert.Equal(t, catalog.Present, e.Status("s.d.sales.b"))
	assert.Equal(t, request.ID, e.deletionStatus(manager, "s.d.sales.b.v").Request.ID)
	assert.Nil(t, e.deletionStatus(manager, "s.d.sales.a").Request)
	_, err = e.Catalog.RequestDeletion(manager, rig.Key("s.d.sales.b.v"), "")
	require.ErrorIs(t, err, catalog.ErrConflict)

	_, err = e.Catalog.ApproveDeletion(manager, request.ID)
	require.ErrorContains(t, err, "delete-harvested", "asking lends nobody a right")
	done, err := e.Catalog.ApproveDeletion(admin, request.ID)
	require.NoError(t, err)
	assert.Equal(t, 3, done.Deleted)

	var log []string
	for _, line := range rig.All(t, e.Catalog.Activity(admin, catalog.ActivityOptions{Limit: 3})) {
		log = append(log, fmt.Sprint(line.Action, " ", line.Subject, ": ", line.Detail))
	}
	assert.Equal(t, []string{
		"assets.delete s.d.sales.b: unused: 3 deleted",
		"deletion.approve s.d.sales.b: request 1, asked for by steward",
		"deletion.request s.d.sales.b: request 1: unused",
	}, log)
}

func TestNobodyApprovesTheirOwnRequestWhileSomebodyElseCould(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	require.NoError(t, e.Catalog.Govern(t.Context(), []catalog.Kind{catalog.KindTable}))
	admin := e.user("admin", access.Grant{Role: access.Sysadmin})
	e.user("elsewhere", access.Grant{Role: access.MetadataManager, Over: rig.Key("s.d.hr")})
	e.user("manager", access.Grant{Role: access.MetadataManager})
	asked, err := e.Catalog.Delete(admin, rig.Key("s.d.sales.a"))
	require.NoError(t, err)

	assert.False(t, e.deletionStatus(admin, "s.d.sales.a").Request.MayApprove)
	_, err = e.Catalog.ApproveDeletion(catalog.WithActor(t.Context(), "ADMIN"), asked.Request)
	require.ErrorIs(t, err, catalog.ErrDenied)
	require.ErrorContains(t, err, "ask manager")

	_, err = e.control.SetUser(admin, "manager", access.UserEdit{Disabled: new(true)})
	require.NoError(t, err)
	assert.True(t, e.deletionStatus(admin, "s.d.sales.a").Request.MayApprove)
	done, err := e.Catalog.ApproveDeletion(admin, asked.Request)
	require.NoError(t, err)
	assert.Equal(t, 2, done.Deleted)
}

func TestAskingHoldsNobodyUp(t *testing.T) {
	e := newEstate(t, catalog.Delete)
	require.NoError(t, e.Catalog.Govern(t.Context(), []catalog.Kind{catalog.KindView}))
	e.ask(e.user("steward", access.Grant{Role: access.Steward}), "s.d.sales.a")
	e.world.Drop("d.sales.a")
	assert.Equal(t, []string{"delete s.d.sales.a"}, e.Lines(e.Sync("s")))
	assert.Empty(t, e.requests(), "nothing is left to decide")
}

func TestOnlyWhoeverAskedWithdrawsARequest(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	steward, other := e.user("steward", access.Grant{Role: access.Steward}), e.user("other", access.Grant{Role: access.Steward})
	e.world.Drop("d.sales.a")
	e.Sync("s")
	request := e.ask(steward, "s.d.sales.a")
	require.ErrorIs(t, e.Catalog.RejectDeletion(other, request.ID), catalog.ErrDenied)
	require.NoError(t, e.Catalog.RejectDeletion(steward, request.ID))
	assert.Empty(t, e.requests())
	assert.Zero(t, e.Get("s.d.sales.a").Held)
}

func TestACuratorsInboxHasWhatTheyMayDecide(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	e.world.NoIDs = true
	e.world.Create("d.sales.clients(id int, first_name, email)")
	e.Sync("s")
	e.world.Rename("d.sales.clients", "d.sales.customers")
	e.Sync("s")
	for branch, want := range map[string]int{"sales": 1, "hr": 0} {
		items, err := e.Harvester.Inbox(e.user(branch, access.Grant{Role: access.Steward, Over: rig.Key("s.d." + branch)}), "")
		require.NoError(t, err)
		assert.Len(t, items, want, branch)
	}
}

func TestRemovingASourceSaysWhatWaitsForApproval(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	require.NoError(t, e.Catalog.Govern(t.Context(), []catalog.Kind{catalog.KindTable}))
	removal, err := e.Harvester.RemoveSource(t.Context(), "s", catalog.Delete)
	require.NoError(t, err)
	assert.Equal(t, "9 waiting for approval, 4 kept for what they hold", removal.Deletion.Summary())
}
