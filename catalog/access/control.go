package access

import (
	"context"
	"regexp"
	"unicode/utf8"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

// A Control manages access to one catalogue. It is safe for concurrent use.
type Control struct{ core *engine.Core }

// New returns the access control of a catalogue, which must have been given an [Authorizer]
// for anything to be enforced.
func New(c *catalog.Catalog) *Control { return &Control{core: (*engine.Core)(c)} }

// Authorizer is the [catalog.Authorizer] that goes by the stored users and roles.
type Authorizer struct{}

var _ catalog.Authorizer = Authorizer{}

// enforced is set for good by the first user, so that removing the last opens nothing.
const enforced = engine.Shelf[bool]("access/enforced/")

// Rights returns what a user's roles allow. It fails with [catalog.ErrDenied] for one who is
// unknown or switched off.
func (Authorizer) Rights(ctx context.Context, in catalog.Reader, actor catalog.Actor) (catalog.Rights, error) {
	v := engine.ViewOf(in)
	user, found, err := users.Get(ctx, v, catalog.Fold(string(actor)))
	if err != nil {
		return nil, err
	}
	if !found {
		if on, _, err := enforced.Get(ctx, v, "all"); err != nil || !on {
			return catalog.AllRights(), err
		}
		return nil, catalog.Errorf(catalog.ErrDenied,
			"there is no user %q: ask somebody who manages access to add one", actor)
	}
	if user.Disabled {
		return nil, catalog.Errorf(catalog.ErrDenied, "the user %s is switched off", user.Name)
	}
	roles, err := loadRoles(ctx, v)
	if err != nil {
		return nil, err
	}
	if err := user.locate(ctx, v); err != nil {
		return nil, err
	}
	grants, err := user.inForce(v.Time())
	if err != nil {
		return nil, err
	}
	rights := catalog.Rights{}
	for _, grant := range grants {
		for _, permission := range roles[grant.Role] {
			switch {
			case grant.Branch != 0 && len(grant.Over) == 0: // it was purged, which must not come to mean everywhere
			case permission == catalog.ViewAssets && !grant.Confined:
				rights[permission] = append(rights[permission], nil)
			default:
				rights[permission] = append(rights[permission], grant.Over)
			}
		}
	}
	return rights, nil
}

var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@+-]*$`)

func checkName(what, name string) error {
	if utf8.RuneCountInString(name) > 128 || !validName.MatchString(name) {
		return catalog.Errorf(catalog.ErrInvalid, "the name of a %s is up to 128 letters, digits and _ . @ + -", what)
	}
	return nil
}

// Bootstrap makes the user "admin", with the role sysadmin and a token, if nobody can manage
// access yet. It returns the token, which is never shown again, or "" if it had nothing to do.
func (c *Control) Bootstrap(ctx context.Context) (secret string, err error) {
	err = c.core.Write(ctx, catalog.ManageAccess, func(tx *engine.Tx) error {
		if found, err := findAdministrators(ctx, tx, false); err != nil || found.lasting {
			return err
		}
		// Somebody may have the name already, and must not be promoted by it.
		name := "admin"
		for {
			_, taken, err := users.Get(ctx, tx, name)
			if err != nil {
				return err
			} else if !taken {
				break
			}
			name = "admin-" + tx.Next("admins").String()
		}
		if _, err := addUser(ctx, tx, name, []Grant{{Role: Sysadmin}}); err != nil {
			return err
		}
		token, err := createToken(ctx, tx, name, TokenOptions{Label: "first start"})
		secret = token.Secret
		return err
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}
