package access_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
)

func (e *estate) token(name string, lifetime time.Duration) string {
	token, err := e.control.CreateToken(e.t.Context(), name, access.TokenOptions{Lifetime: lifetime})
	require.NoError(e.t, err)
	return token.Secret
}

func (e *estate) switchOff(name string, off bool) {
	_, err := e.control.SetUser(e.t.Context(), name, access.UserEdit{Disabled: &off})
	require.NoError(e.t, err)
}

func TestTheLastAdministratorCannotLockThemselvesOut(t *testing.T) {
	edit := func(edit access.UserEdit) func(context.Context, *access.Control, string) error {
		return func(ctx context.Context, c *access.Control, _ string) error {
			_, err := c.SetUser(ctx, "admin", edit)
			return err
		}
	}
	for name, road := range map[string]func(ctx context.Context, c *access.Control, token string) error{
		"revoking the role":  edit(access.UserEdit{Revoke: []access.Grant{{Role: access.Sysadmin}}}),
		"switching off":      edit(access.UserEdit{Disabled: new(true)}),
		"removing":           func(ctx context.Context, c *access.Control, _ string) error { return c.RemoveUser(ctx, "admin") },
		"revoking the token": func(ctx context.Context, c *access.Control, token string) error { return c.RevokeToken(ctx, token) },
		"editing the role": func(ctx context.Context, c *access.Control, _ string) error {
			return c.PutRole(ctx, access.Role{Name: access.Sysadmin})
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t, catalog.Mark)
			keeper := access.Role{Name: "keeper", Permissions: []catalog.Permission{catalog.ManageAccess}}
			require.NoError(t, e.control.PutRole(t.Context(), keeper))
			ctx := e.user("admin", access.Grant{Role: access.Sysadmin})
			token := e.token("admin", 0)
			e.user("deputy", access.Grant{Role: "keeper"})
			e.token("deputy", time.Hour)
			e.Advance(2 * time.Hour)
			require.ErrorIs(t, road(ctx, e.control, token), catalog.ErrConflict, "the deputy cannot sign in")
			e.token("deputy", time.Hour)
			assert.NoError(t, road(ctx, e.control, token))
		})
	}
}

func TestTheLastTokenMayGoWhereThereIsAnotherWayIn(t *testing.T) {
	e := newEstate(t, catalog.Mark)
	ctx := e.user("admin", access.Grant{Role: access.Sysadmin})
	assert.NoError(t, e.control.RevokeToken(t.Context(), e.token("admin", 0)), "the program")
	assert.NoError(t, e.control.RevokeToken(access.WithHostSignIn(ctx), e.token("admin", 0)), "the host's sign-in")

	ada := catalog.WithActor(t.Context(), e.admit(person("1", "ada", access.Sysadmin)))
	assert.NoError(t, e.control.RevokeToken(ctx, e.token("admin", 0)), "an issuer")
	_, err := e.control.SetUser(ada, "ada", access.UserEdit{Disabled: new(true)})
	assert.ErrorContains(t, err, "nobody who can sign in")
	assert.ErrorContains(t, e.control.RemoveUser(ada, "admin"), "through a group")
}

func TestWhateverAdministratorsDoOneCanStillSignIn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := catalog.New(memstore.New(), catalog.Options{Authorizer: access.Authorizer{}})
		control := access.New(c)
		first, err := control.Bootstrap(t.Context())
		require.NoError(t, err)
		secrets := []string{first}
		signIn := func() context.Context {
			for _, secret := range secrets {
				actor, err := control.Authenticate(t.Context(), secret)
				if ctx := catalog.WithActor(t.Context(), actor); err == nil && c.Require(ctx, catalog.ManageAccess) == nil {
					return ctx
				}
			}
			t.Fatal("locked out")
			return nil
		}
		for range 30 {
			ctx, name := signIn(), rapid.SampledFrom([]string{"admin", "other"}).Draw(t, "user")
			role := rapid.SampledFrom([]string{access.Sysadmin, access.Reader}).Draw(t, "role")
			grants := []access.Grant{{Role: role}}
			// Many steps are refused, which is the point.
			switch rapid.IntRange(0, 7).Draw(t, "step") {
			case 0:
				_, _ = control.AddUser(ctx, name, grants...)
			case 1:
				_, _ = control.SetUser(ctx, name, access.UserEdit{Grant: grants})
			case 2:
				_, _ = control.SetUser(ctx, name, access.UserEdit{Revoke: grants})
			case 3:
				_, _ = control.SetUser(ctx, name, access.UserEdit{Disabled: new(rapid.Bool().Draw(t, "off"))})
			case 4:
				_ = control.RemoveUser(ctx, name)
			case 5:
				permission := rapid.SampledFrom([]catalog.Permission{catalog.ManageAccess, catalog.Curate}).Draw(t, "permission")
				_ = control.PutRole(ctx, access.Role{Name: role, Permissions: []catalog.Permission{permission}})
			case 6:
				token, _ := control.CreateToken(ctx, name, access.TokenOptions{})
				secrets = append(secrets, token.Secret)
			case 7:
				_ = control.RevokeToken(ctx, rapid.SampledFrom(secrets).Draw(t, "token"))
			}
		}
		signIn()
	})
}
