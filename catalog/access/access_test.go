package access_test

import (
	"context"
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/scope"
)

type estate struct {
	*rig.Rig
	t       *testing.T
	world   *toy.World
	control *access.Control
}

func newEstate(t *testing.T, policy catalog.Policy) *estate {
	r := rig.New(t, nil, harvest.Options{})
	e := &estate{Rig: r, t: t, control: access.New(r.Catalog)}
	e.world = r.Add("s", policy, toy.New("d.sales.a(id)", "d.sales.b(id, v)", "d.sales.c(id)", "d.hr.staff(id)"))
	r.Sync("s")
	return e
}

// user adds a user, and returns their context.
func (e *estate) user(name string, grants ...access.Grant) context.Context {
	_, err := e.control.AddUser(e.t.Context(), name, grants...)
	require.NoError(e.t, err)
	return catalog.WithActor(e.t.Context(), catalog.Actor(name))
}

func (e *estate) sync(ctx context.Context) harvest.Run {
	run, err := e.Harvester.Sync(ctx, "s", harvest.SyncOptions{})
	require.NoError(e.t, err)
	return run
}

func tag(ctx context.Context, e *estate, key string) error {
	_, err := e.Catalog.Annotate(ctx, rig.Key(key), catalog.Annotation{Tags: catalog.ListEdit{Add: []string{"x"}}})
	return err
}

// A method that is added without a check fails here, unless it is listed with its reason.
func TestEveryCallRefusesAUserWithNoRole(t *testing.T) {
	open := map[string]string{
		"Actor": "the caller's own name", "Principal": "the same", "Rights": "the same",
		"Require": "asks for nothing", "Authenticate": "comes before anybody is known",
		"BeginSession": "goes by its token", "ResumeSession": "goes by its secret", "EndSession": "the same",
		"Sources": "everybody sees the list", "LastRuns": "and when each last ran",
		"Apply": "an empty config asks for nothing", "AuthenticateIntake": "an intake key is no user",
	}
	e := newEstate(t, catalog.Mark)
	ctx := e.user("nobody")
	for _, target := range []any{e.Catalog, e.Harvester, e.Graph, e.control} {
		value := reflect.ValueOf(target)
		for i := range value.NumMethod() {
			name, method := value.Type().Method(i).Name, value.Method(i)
			if method.Type().NumIn() == 0 || method.Type().In(0) != reflect.TypeFor[context.Context]() || open[name] != "" {
				continue
			}
			assert.ErrorIs(t, call(ctx, method), catalog.ErrDenied, "%T.%s", target, name)
		}
	}
	sources, err := e.Harvester.Sources(ctx)
	require.NoError(t, err)
	assert.Equal(t, []harvest.Source{{Code: "s", Name: "s", System: "s", Connector: "toy"}}, sources)
}

// call gives a method plausible arguments, and digs out its error.
func call(ctx context.Context, method reflect.Value) (err error) {
	samples := []any{"s", rig.Key("s.d"), []string{"s"}, catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})}
	args := []reflect.Value{reflect.ValueOf(ctx)}
	for i := 1; i < method.Type().NumIn(); i++ {
		arg := reflect.New(method.Type().In(i)).Elem()
		if j := slices.IndexFunc(samples, func(s any) bool { return reflect.TypeOf(s) == arg.Type() }); j >= 0 {
			arg.Set(reflect.ValueOf(samples[j]))
		} else if arg.Type() == reflect.TypeFor[io.Reader]() {
			arg.Set(reflect.ValueOf(strings.NewReader("")))
		}
		args = append(args, arg)
	}
	invoke := method.Call
	if method.Type().IsVariadic() {
		invoke = method.CallSlice
	}
	results := invoke(args)
	last := results[len(results)-1]
	if each, ok := last.Interface().([]harvest.Result); ok {
		return each[0].Err
	}
	if each, ok := last.Interface().(iter.Seq[harvest.Result]); ok {
		for result := range each {
			return result.Err
		}
	}
	if last.Kind() == reflect.Func {
		for _, last = range last.Seq2() {
			break
		}
	}
	err, _ = last.Interface().(error)
	return err
}

func TestActorIsOnlyANameUntilThereAreUsers(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	stranger := catalog.WithActor(t.Context(), "stranger")
	require.NoError(t, tag(stranger, e, "s.d"))
	e.user("reader", access.Grant{Role: access.Reader})
	require.NoError(t, e.control.RemoveUser(t.Context(), "reader"))
	assert.ErrorIs(t, tag(stranger, e, "s.d"), catalog.ErrDenied)
	assert.ErrorIs(t, tag(catalog.WithActor(t.Context(), ""), e, "s.d"), catalog.ErrDenied, "an empty name is not the program")
}

func TestRoleOverABranch(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	ctx := e.user("steward", access.Grant{Role: access.Steward, Over: rig.Key("s.d.sales")})
	_, err := e.Catalog.Get(ctx, rig.Key("s.d.hr.staff"))
	assert.ErrorIs(t, err, catalog.ErrNotFound, "viewing too holds only there")
	assert.ErrorIs(t, tag(ctx, e, "s.d.hr.staff"), catalog.ErrDenied)

	e.world.Rename("d.sales", "d.trade")
	e.Sync("s")
	e.world.Create("d.sales.new(id)")
	e.Sync("s")
	assert.NoError(t, tag(ctx, e, "s.d.trade.a.id"), "the grant follows its branch")
	assert.ErrorIs(t, tag(ctx, e, "s.d.sales.new"), catalog.ErrDenied)
}

func TestWhoeverRunsAHarvestCannotWidenItOrDeleteBeyondTheirRights(t *testing.T) {
	e := newEstate(t, catalog.Delete)
	manager := e.user("manager", access.Grant{Role: access.MetadataManager}, access.Grant{Role: access.Sysadmin, Over: rig.Key("s.d.hr")})
	_, err := e.Harvester.SetSource(manager, harvest.Spec{Code: "s", Include: []string{}})
	assert.ErrorIs(t, err, catalog.ErrDenied)
	_, err = e.Harvester.Sync(manager, "s", harvest.SyncOptions{AcceptLoss: true})
	assert.ErrorIs(t, err, catalog.ErrDenied)

	e.world.Drop("d.sales.a")
	e.world.Drop("d.hr.staff")
	run := e.sync(manager)
	assert.Equal(t, []string{"delete s.d.hr.staff", "missing s.d.sales.a"}, e.Lines(run))
	assert.Contains(t, run.Notes[0], "manager may not delete them")

	answer, err := e.Catalog.ClearGone(manager, catalog.ClearOptions{Days: new(0), Apply: true})
	require.NoError(t, err)
	assert.Equal(t, [2]int{0, 2}, [2]int{answer.Cleared, answer.Refused})
}

func TestGovernedKindsRaiseOneRequest(t *testing.T) {
	e := newEstate(t, catalog.Delete)
	require.NoError(t, e.Catalog.Govern(t.Context(), []catalog.Kind{catalog.KindTable}))
	approver := e.user("approver", access.Grant{Role: access.MetadataManager})
	elsewhere := e.user("elsewhere", access.Grant{Role: access.MetadataManager, Over: rig.Key("s.d.hr")})
	returning := e.world.Thing("d.sales.c")
	e.world.Drop("d.sales.a")
	e.world.Drop("d.sales.c")
	e.world.Thing("d.sales.b").Fields = e.world.Thing("d.sales.b").Fields[:1]
	assert.Equal(t, []string{"missing s.d.sales.a", "delete s.d.sales.b.v", "missing s.d.sales.c"}, e.Lines(e.Sync("s")))
	e.Sync("s")
	requests, err := e.Catalog.Requests(approver)
	require.NoError(t, err)
	require.Len(t, requests, 1, "a later sync does not ask again")
	assert.Equal(t, "4 [s.d.sales.a s.d.sales.c]", fmt.Sprint(requests[0].Assets, " ", requests[0].Keys))
	assert.Equal(t, catalog.Missing, e.Status("s.d.sales.a.id"), "its columns wait with it")

	e.world.Things = append(e.world.Things, returning)
	e.Sync("s")
	_, err = e.Catalog.ApproveDeletion(elsewhere, requests[0].ID)
	require.ErrorIs(t, err, catalog.ErrDenied)
	done, err := e.Catalog.ApproveDeletion(approver, requests[0].ID)
	require.NoError(t, err)
	assert.Equal(t, catalog.Deletion{Deleted: 2, Spared: 2}, done)
	assert.Equal(t, catalog.Present, e.Status("s.d.sales.c"))

	e.world.Drop("d.sales.c")
	e.Sync("s")
	require.NoError(t, e.Catalog.RejectDeletion(approver, requests[0].ID+1))
	e.Sync("s")
	requests, err = e.Catalog.Requests(approver)
	require.NoError(t, err)
	assert.Empty(t, requests)
	assert.Equal(t, catalog.HoldRejected, e.Get("s.d.sales.c").Held)

	var actions []string
	for _, activity := range rig.All(t, e.Catalog.Activity(approver, catalog.ActivityOptions{})) {
		actions = append(actions, activity.Action)
	}
	assert.Subset(t, actions, []string{"source.add", "run.sync", "deletion.govern", "user.add", "deletion.approve", "assets.delete", "deletion.reject"})
}

func TestTokens(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	e.user("admin", access.Grant{Role: access.Reader})
	first, err := e.control.Bootstrap(t.Context())
	require.NoError(t, err)
	again, err := e.control.Bootstrap(t.Context())
	require.NoError(t, err)
	assert.Empty(t, again)
	signsIn := func(secret string) catalog.Actor {
		actor, _ := e.control.Authenticate(t.Context(), secret)
		return actor
	}
	assert.EqualValues(t, "admin-1", signsIn(first), "the reader called admin was not promoted")
	for _, bad := range []string{"", "stk_", first + "x", first[:len(first)-1], "\x00"} {
		_, err := e.control.Authenticate(t.Context(), bad)
		assert.ErrorIs(t, err, access.ErrBadToken)
	}
	var export strings.Builder
	_, err = e.Catalog.Export(t.Context(), &export)
	require.NoError(t, err)
	assert.NotContains(t, export.String(), first)

	token, err := e.control.CreateToken(t.Context(), "ADMIN", access.TokenOptions{Lifetime: time.Hour})
	require.NoError(t, err)
	for _, off := range []bool{true, false} {
		_, err = e.control.SetUser(t.Context(), "admin", access.UserEdit{Disabled: &off})
		require.NoError(t, err)
		assert.Equal(t, off, signsIn(token.Secret) == "")
	}
	e.Advance(2 * time.Hour)
	assert.Empty(t, signsIn(token.Secret))
	require.NoError(t, e.control.RevokeToken(t.Context(), first))
	assert.Empty(t, signsIn(first))
}

func TestSomebodyAlwaysManagesAccess(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	ctx := e.user("admin", access.Grant{Role: access.Sysadmin})
	assert.ErrorIs(t, e.control.RemoveUser(ctx, "admin"), catalog.ErrConflict)
	assert.ErrorIs(t, e.control.PutRole(ctx, access.Role{Name: access.Sysadmin}), catalog.ErrConflict)
	assert.ErrorIs(t, e.control.RemoveRole(ctx, access.Sysadmin), catalog.ErrConflict)

	reader := e.user("reader", access.Grant{Role: access.Reader})
	require.NoError(t, e.control.PutRole(ctx, access.Role{Name: access.Reader, Permissions: []catalog.Permission{catalog.Curate}}))
	assert.NoError(t, tag(reader, e, "s.d"), "an edited role holds at once")
}
