package access

import (
	"cmp"
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

type hostSignInKey struct{}

// WithHostSignIn marks the calls made with ctx as coming through a sign-in of the program's own,
// where users need no token. Such a call may revoke the last token of the last administrator.
func WithHostSignIn(ctx context.Context) context.Context {
	return context.WithValue(ctx, hostSignInKey{}, true)
}

// change runs an edit of users, roles or tokens, and refuses one that locks the administrators out.
func (c *Control) change(ctx context.Context, edit func(*engine.Tx) error) error {
	// The program itself can always make another token.
	needToken := !c.core.Principal(ctx).Trusted && ctx.Value(hostSignInKey{}) == nil
	return c.core.Write(ctx, catalog.ManageAccess, func(tx *engine.Tx) error {
		before, err := findAdministrators(ctx, tx, needToken)
		if err != nil {
			return err
		}
		if err := edit(tx); err != nil {
			return err
		}
		after, err := findAdministrators(ctx, tx, needToken)
		switch {
		case err != nil:
			return err
		case before.lasting && !after.lasting && after.canSignIn:
			return catalog.Errorf(catalog.ErrConflict, "that would leave only people who manage access through a "+
				"group, which they can leave at any time: give one of them the role here first")
		case before.lasting && !after.lasting:
			return catalog.Errorf(catalog.ErrConflict,
				"that would leave nobody who can manage access: give somebody else that permission first")
		case before.canSignIn && !after.canSignIn:
			return catalog.Errorf(catalog.ErrConflict, "that would leave nobody who can sign in and manage access: "+
				"first make another token for somebody who will keep that permission")
		}
		return nil
	})
}

// administrators describes the users who are switched on and may manage access.
type administrators struct {
	// lasting is set if one has the permission from a role that no sign-in can take away.
	lasting   bool
	canSignIn bool
}

func findAdministrators(ctx context.Context, tx *engine.Tx, needToken bool) (found administrators, _ error) {
	roles, rolesErr := loadRoles(ctx, tx)
	allUsers, usersErr := users.All(ctx, tx)
	allTokens, err := tokens.All(ctx, tx)
	if err = cmp.Or(rolesErr, usersErr, err); err != nil {
		return found, err
	}
	hasToken := map[string]bool{}
	for _, token := range allTokens {
		hasToken[token.User] = hasToken[token.User] || !token.expired(tx.Now)
	}
	for _, user := range allUsers {
		for _, grant := range user.Grants {
			if !user.Disabled && grant.Branch == 0 && slices.Contains(roles[grant.Role], catalog.ManageAccess) {
				found.lasting = found.lasting || !grant.FromSignIn
				found.canSignIn = found.canSignIn || !needToken || user.Issuer != "" || hasToken[user.Name]
			}
		}
	}
	return found, nil
}
