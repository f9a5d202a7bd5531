package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

// A User is a person or a program that may sign in. Names ignore letter case.
type User struct {
	Name     string    `json:"name"`
	Grants   []Grant   `json:"grants"`
	Disabled bool      `json:"disabled"`
	Created  time.Time `json:"created"`
	// Issuer and Subject are those of the [Identity] that the user was made for, if any.
	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject,omitempty"`
}

type storedUser struct {
	User
	// Stamp is copied into each session, so a new one ends them all.
	Stamp string `json:"stamp,omitempty"`
	// RolesAt is the time of the identity that last set roles.
	RolesAt time.Time `json:"roles_at,omitzero"`
	// Confirmed is when an identity last gave the roles that come from signing in, to within [confirmEvery].
	Confirmed time.Time `json:"confirmed,omitzero"`
}

// Nothing tells the catalogue that somebody has left. So the roles that signing in gave them lapse, and
// their schedules stop.
const (
	lapseDays    = 30
	confirmEvery = 24 * time.Hour
)

// lapsed reports whether the user has roles from signing in, and these have lapsed.
func (u storedUser) lapsed(now time.Time) bool {
	return now.Sub(cmp.Or(u.Confirmed, u.RolesAt)) > lapseDays*24*time.Hour &&
		slices.ContainsFunc(u.Grants, func(g Grant) bool { return g.FromSignIn })
}

// shown returns the user as callers read them.
func (u storedUser) shown(now time.Time) User {
	lapsed := u.lapsed(now)
	u.Grants = slices.Clone(u.Grants)
	for i := range u.Grants {
		u.Grants[i].Lapsed = lapsed && u.Grants[i].FromSignIn
	}
	return u.User
}

// inForce returns the grants that have not lapsed. It fails if all have.
func (u storedUser) inForce(now time.Time) ([]Grant, error) {
	if !u.lapsed(now) {
		return u.Grants, nil
	}
	lasting := slices.DeleteFunc(slices.Clone(u.Grants), func(g Grant) bool { return g.FromSignIn })
	if len(lasting) == 0 {
		return nil, catalog.Errorf(catalog.ErrDenied,
			"%s has not signed in for %d days, so their roles have lapsed until they do", u.Name, lapseDays)
	}
	return lasting, nil
}

func (u storedUser) put(tx *engine.Tx) error {
	if u.Issuer != "" && len(u.Grants) == 0 {
		u.Stamp = rand.Text() // they could not sign in now
	}
	return users.Put(tx, catalog.Fold(u.Name), u)
}

// A Grant is a role that a user holds.
type Grant struct {
	Role string `json:"role"`
	// Over, unless empty, keeps the role to one branch of the catalogue.
	Over catalog.Key `json:"over,omitempty"`
	// Branch is the asset at Over, by which the grant follows a rename. Callers leave it out.
	Branch catalog.ID `json:"branch,omitzero"`
	// Confined says that viewing too holds only over the branch. A grant from format 1 of the store
	// lacks it, until it is granted again. Callers leave it out.
	Confined bool `json:"confined,omitempty"`
	// FromSignIn marks a role that an [Identity] gave, and the next may take away. Callers leave it out.
	FromSignIn bool `json:"from_sign_in,omitempty"`
	// Lapsed marks such a role that gives nothing until the user signs in again. Callers leave it out.
	Lapsed bool `json:"lapsed,omitempty"`
}

func (g Grant) same(other Grant) bool {
	return g.Role == other.Role && g.Branch == other.Branch && g.FromSignIn == other.FromSignIn
}

// resolve returns a caller's grant as it is stored.
func (r roleSet) resolve(ctx context.Context, v *engine.View, grant Grant) (Grant, error) {
	if err := r.check(grant.Role); err != nil {
		return Grant{}, err
	}
	if len(grant.Over) > 0 {
		found, err := v.LookupAny(ctx, grant.Over)
		if err != nil {
			return Grant{}, err
		}
		return Grant{Role: grant.Role, Over: found.Key, Branch: found.ID, Confined: true}, nil
	}
	if grant.Branch != 0 {
		return Grant{}, catalog.Errorf(catalog.ErrInvalid, "name the branch of a grant by its key")
	}
	return Grant{Role: grant.Role}, nil
}

func (g Grant) String() string {
	text := g.Role
	if len(g.Over) > 0 {
		text += " over " + g.Over.String()
	}
	if g.Branch != 0 && !g.Confined {
		text += " (viewing everywhere)"
	}
	if g.Lapsed {
		text += " (lapsed until the next sign-in)"
	} else if g.FromSignIn {
		text += " (from sign-in)"
	}
	return text
}

const users = engine.Shelf[storedUser]("access/users/")

// locate brings the keys of the user's branches up to date.
func (u *User) locate(ctx context.Context, v *engine.View) error {
	for i, grant := range u.Grants {
		if grant.Branch != 0 {
			loaded, err := v.Peek(ctx, grant.Branch)
			if err != nil {
				return err
			}
			u.Grants[i].Over = v.Key(loaded, grant.Branch)
		}
	}
	return nil
}

func loadUser(ctx context.Context, v *engine.View, name string) (storedUser, error) {
	user, found, err := users.Get(ctx, v, catalog.Fold(name))
	if err == nil && !found {
		err = catalog.Errorf(catalog.ErrNotFound, "there is no user %q: add one first", name)
	}
	if err != nil {
		return storedUser{}, err
	}
	return user, user.locate(ctx, v)
}

// Users returns the users, ordered by name.
func (c *Control) Users(ctx context.Context) (all []User, err error) {
	err = c.core.Read(ctx, catalog.ManageAccess, func(v *engine.View) error {
		stored, err := users.All(ctx, v)
		for i := 0; i < len(stored) && err == nil; i++ {
			err = stored[i].locate(ctx, v)
			all = append(all, stored[i].shown(v.Time()))
		}
		return err
	})
	return all, err
}

// AddUser adds a user with some roles. From the first one on, an actor must be a user.
func (c *Control) AddUser(ctx context.Context, name string, grants ...Grant) (user User, err error) {
	err = c.change(ctx, func(tx *engine.Tx) error {
		user, err = addUser(ctx, tx, name, grants)
		return err
	})
	return user, err
}

func addUser(ctx context.Context, tx *engine.Tx, name string, grants []Grant) (User, error) {
	if err := checkName("user", name); err != nil {
		return User{}, err
	}
	if known, exists, err := users.Get(ctx, tx, catalog.Fold(name)); err != nil {
		return User{}, err
	} else if exists {
		return User{}, catalog.Errorf(catalog.ErrConflict, "there is a user %s already: change that one", known.Name)
	}
	if err := enforced.Put(tx, "all", true); err != nil {
		return User{}, err
	}
	user := storedUser{User: User{Name: name, Grants: []Grant{}, Created: tx.Now}}
	return saveUser(ctx, tx, "user.add", user, UserEdit{Grant: grants})
}

// A UserEdit is a change to a user.
type UserEdit struct {
	Grant  []Grant `json:"grant,omitempty"`
	Revoke []Grant `json:"revoke,omitempty"`
	// Disabled, unless nil, switches the user off or on. Their tokens and schedules stop
	// working while they are off, and their sessions end for good.
	Disabled *bool `json:"disabled,omitempty"`
}

// SetUser changes a user.
func (c *Control) SetUser(ctx context.Context, name string, edit UserEdit) (user User, err error) {
	err = c.change(ctx, func(tx *engine.Tx) error {
		stored, err := loadUser(ctx, tx.View, name)
		if err == nil {
			user, err = saveUser(ctx, tx, "user.change", stored, edit)
		}
		return err
	})
	return user, err
}

func saveUser(ctx context.Context, tx *engine.Tx, action string, user storedUser, edit UserEdit) (User, error) {
	roles, err := loadRoles(ctx, tx)
	if err != nil {
		return User{}, err
	}
	for _, grant := range edit.Revoke {
		// A branch that was purged has no key, and is named by its id.
		if grant.Branch == 0 || len(grant.Over) > 0 {
			if grant, err = roles.resolve(ctx, tx.View, grant); err != nil {
				return User{}, err
			}
		}
		if err := user.revoke(grant); err != nil {
			return User{}, err
		}
	}
	for _, grant := range edit.Grant {
		if grant, err = roles.resolve(ctx, tx.View, grant); err != nil {
			return User{}, err
		}
		if held := slices.IndexFunc(user.Grants, grant.same); held >= 0 {
			user.Grants[held] = grant
		} else {
			user.Grants = append(user.Grants, grant)
		}
	}
	if edit.Disabled != nil && *edit.Disabled != user.Disabled {
		user.Disabled, user.Stamp = *edit.Disabled, rand.Text()
	}
	tx.Audit(action, user.Name, user.summary())
	return user.shown(tx.Now), user.put(tx)
}

func (u *User) revoke(grant Grant) error {
	own, given := grant, grant
	own.FromSignIn, given.FromSignIn = false, true
	if held := slices.IndexFunc(u.Grants, own.same); held >= 0 {
		u.Grants = slices.Delete(u.Grants, held, held+1)
		return nil
	}
	if slices.ContainsFunc(u.Grants, given.same) {
		return catalog.Errorf(catalog.ErrConflict,
			"%s gets %s each time they sign in: take them out of the group that gives it, or switch them off", u.Name, own)
	}
	return catalog.Errorf(catalog.ErrNotFound, "%s does not hold %s", u.Name, own)
}

// summary describes a user for the activity log.
func (u *User) summary() string {
	var details []string
	for _, grant := range u.Grants {
		details = append(details, grant.String())
	}
	if u.Disabled {
		details = append(details, "switched off")
	}
	return strings.Join(details, ", ")
}

// RemoveUser removes a user and their tokens. What they did stays in the history. One who has
// an issuer comes back at their next sign-in: switch them off to keep them out.
func (c *Control) RemoveUser(ctx context.Context, name string) error {
	return c.change(ctx, func(tx *engine.Tx) error {
		user, err := loadUser(ctx, tx.View, name)
		if err != nil {
			return err
		}
		key := identityKey(user.Issuer, user.Subject)
		identities.Remove(tx, key)
		if err := formerNames.Put(tx, catalog.Fold(name), key); err != nil {
			return err
		}
		all, err := tokens.All(ctx, tx)
		for _, token := range all {
			if token.User == user.Name {
				tokens.Remove(tx, token.ID)
			}
		}
		users.Remove(tx, catalog.Fold(name))
		tx.Audit("user.remove", user.Name, "")
		return err
	})
}
