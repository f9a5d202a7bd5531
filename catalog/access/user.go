package access

import (
	"context"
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
}

// A Grant is a role that a user holds.
type Grant struct {
	Role string `json:"role"`
	// Over, unless empty, keeps the role to one branch of the catalogue.
	Over catalog.Key `json:"over,omitempty"`
	// Branch is the asset at Over, by which the grant follows a rename. Callers leave it out.
	Branch catalog.ID `json:"branch,omitzero"`
}

func (g Grant) String() string {
	if len(g.Over) == 0 {
		return g.Role
	}
	return g.Role + " over " + g.Over.String()
}

const users = engine.Shelf[User]("access/users/")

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

func loadUser(ctx context.Context, v *engine.View, name string) (User, error) {
	user, found, err := users.Get(ctx, v, catalog.Fold(name))
	if err == nil && !found {
		err = catalog.Errorf(catalog.ErrNotFound, "there is no user %q: add one first", name)
	}
	if err != nil {
		return User{}, err
	}
	return user, user.locate(ctx, v)
}

// Users returns the users, ordered by name.
func (c *Control) Users(ctx context.Context) (all []User, err error) {
	err = c.core.Read(ctx, catalog.ManageAccess, func(v *engine.View) error {
		all, err = users.All(ctx, v)
		for i := 0; i < len(all) && err == nil; i++ {
			err = all[i].locate(ctx, v)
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
	return saveUser(ctx, tx, "user.add", User{Name: name, Grants: []Grant{}, Created: tx.Now}, UserEdit{Grant: grants})
}

// A UserEdit is a change to a user.
type UserEdit struct {
	Grant  []Grant `json:"grant,omitempty"`
	Revoke []Grant `json:"revoke,omitempty"`
	// Disabled, unless nil, switches the user off or on. Their tokens and schedules stop
	// working while they are off.
	Disabled *bool `json:"disabled,omitempty"`
}

// SetUser changes a user.
func (c *Control) SetUser(ctx context.Context, name string, edit UserEdit) (user User, err error) {
	err = c.change(ctx, func(tx *engine.Tx) error {
		if user, err = loadUser(ctx, tx.View, name); err == nil {
			user, err = saveUser(ctx, tx, "user.change", user, edit)
		}
		return err
	})
	return user, err
}

func saveUser(ctx context.Context, tx *engine.Tx, action string, user User, edit UserEdit) (User, error) {
	roles, err := loadRoles(ctx, tx)
	if err != nil {
		return User{}, err
	}
	for i, grant := range slices.Concat(edit.Revoke, edit.Grant) {
		if err := roles.check(grant.Role); err != nil {
			return User{}, err
		}
		if grant.Branch != 0 && len(grant.Over) == 0 && i >= len(edit.Revoke) {
			return User{}, catalog.Errorf(catalog.ErrInvalid, "name the branch of a grant by its key")
		}
		if len(grant.Over) > 0 {
			found, err := tx.LookupAny(ctx, grant.Over)
			if err != nil {
				return User{}, err
			}
			grant.Over, grant.Branch = found.Key, found.ID
		}
		held := slices.IndexFunc(user.Grants, func(g Grant) bool { return g.Role == grant.Role && g.Branch == grant.Branch })
		switch revoke := i < len(edit.Revoke); {
		case revoke && held < 0:
			return User{}, catalog.Errorf(catalog.ErrNotFound, "%s does not hold %s", user.Name, grant)
		case revoke:
			user.Grants = slices.Delete(user.Grants, held, held+1)
		case held < 0:
			user.Grants = append(user.Grants, grant)
		}
	}
	if edit.Disabled != nil {
		user.Disabled = *edit.Disabled
	}
	var details []string
	for _, grant := range user.Grants {
		details = append(details, grant.String())
	}
	if user.Disabled {
		details = append(details, "switched off")
	}
	tx.Audit(action, user.Name, strings.Join(details, ", "))
	return user, users.Put(tx, catalog.Fold(user.Name), user)
}

// RemoveUser removes a user and their tokens. What they did stays in the history.
func (c *Control) RemoveUser(ctx context.Context, name string) error {
	return c.change(ctx, func(tx *engine.Tx) error {
		user, err := loadUser(ctx, tx.View, name)
		if err != nil {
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
