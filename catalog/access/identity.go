package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

// An Identity is what a sign-in outside the catalogue says of somebody.
type Identity struct {
	// Issuer and Subject say who it is, and never lead to a user who was made in another way.
	// If both are empty, it is the user called Name.
	Issuer, Subject string
	// Name names a user who is new. With an Issuer, one that is taken gets a suffix.
	Name string
	// Grants replace the roles that the last sign-in gave. Those given with [Control.SetUser] stay.
	// One of an unknown role, or over a branch that is not catalogued, gives nothing.
	Grants []Grant
	// At is when this was said. What is older than the last change of roles changes none, so an
	// old token cannot bring a role back. Zero means now.
	At time.Time
}

const (
	// identities gives the folded name of the user for each issuer and subject.
	identities = engine.Shelf[string]("access/identities/")
	// formerNames gives the identity of each user who was removed. Schedules and zones may still
	// name them, so a newcomer must not choose that name.
	formerNames = engine.Shelf[string]("access/former/")
)

func identityKey(issuer, subject string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", issuer, subject))
	return hex.EncodeToString(sum[:])
}

// Admit returns the user for an identity that the caller has verified. It adds one who is new, and
// brings their roles up to date; where nothing changes it writes once a day at most. Those roles lapse
// after 30 days with no call. It fails with [catalog.ErrDenied] for somebody who is switched off, or
// is left with no role.
func (c *Control) Admit(ctx context.Context, who Identity) (catalog.Actor, error) {
	var plan admission
	err := c.core.Read(ctx, catalog.ManageAccess, func(v *engine.View) (err error) {
		plan, err = c.planAdmission(ctx, v, who)
		return err
	})
	if err == nil && (plan.changes || plan.confirms) {
		onlyConfirms := !plan.changes
		err = c.core.Write(ctx, catalog.ManageAccess, func(tx *engine.Tx) (err error) {
			plan, err = c.admit(ctx, tx, who)
			return err
		})
		if err != nil && onlyConfirms && !plan.changes && plan.known { // as in a store that is read-only
			c.core.Logger().WarnContext(ctx, "a sign-in was not recorded", "user", plan.user.Name, "error", err)
			err = nil
		}
	}
	if err = cmp.Or(err, plan.refusal()); err != nil {
		return "", err
	}
	return catalog.Actor(plan.user.Name), nil
}

// An admission is a user as an identity leaves them.
type admission struct {
	user           storedUser
	known, changes bool
	// confirms says that it is time to note again that the user still has their roles.
	confirms bool
	// void says why some of the identity's grants give nothing.
	void error
}

// refusal is apart from the errors of the transaction, since the loss of the last role is stored.
func (a admission) refusal() error {
	switch {
	case a.user.Disabled:
		return catalog.Errorf(catalog.ErrDenied, "the user %s is switched off", a.user.Name)
	case len(a.user.Grants) > 0:
		return nil
	case a.void != nil:
		return catalog.Errorf(catalog.ErrDenied,
			"the roles of %s do not exist, or are over what is not catalogued: tell somebody who manages access",
			a.user.Name)
	}
	return catalog.Errorf(catalog.ErrDenied,
		"there is no role for %s here: ask somebody who manages access which group to join", a.user.Name)
}

func (c *Control) planAdmission(ctx context.Context, v *engine.View, who Identity) (plan admission, err error) {
	if (who.Issuer == "") != (who.Subject == "") {
		return plan, catalog.Errorf(catalog.ErrInvalid, "an identity has both an issuer and a subject, or neither")
	}
	if plan.user, plan.known, err = findIdentity(ctx, v, who); err != nil {
		return plan, err
	}
	if !plan.known {
		name := cmp.Or(who.Name, who.Subject)
		plan.user = storedUser{User: User{Name: name, Issuer: who.Issuer, Subject: who.Subject}}
	}
	if plan.user.Disabled || !who.At.IsZero() && who.At.Before(plan.user.RolesAt) {
		return plan, nil
	}
	roles, err := loadRoles(ctx, v)
	if err != nil {
		return plan, err
	}
	grants := slices.DeleteFunc(slices.Clone(plan.user.Grants), func(g Grant) bool { return g.FromSignIn })
	for _, grant := range who.Grants {
		grant, err := roles.resolve(ctx, v, grant)
		grant.FromSignIn = true
		switch {
		case errors.Is(err, catalog.ErrInvalid), errors.Is(err, catalog.ErrNotFound):
			plan.void = errors.Join(plan.void, err)
		case err != nil:
			return plan, err
		case !slices.ContainsFunc(grants, grant.same):
			grants = append(grants, grant)
		}
	}
	isNew := func(g Grant) bool { return !slices.ContainsFunc(plan.user.Grants, g.same) }
	plan.changes = len(grants) != len(plan.user.Grants) || slices.ContainsFunc(grants, isNew)
	now := c.core.Now()
	plan.confirms = now.Sub(plan.user.Confirmed) >= confirmEvery &&
		slices.ContainsFunc(grants, func(g Grant) bool { return g.FromSignIn })
	plan.user.Grants, plan.user.RolesAt, plan.user.Confirmed = grants, now, now
	if !who.At.IsZero() && who.At.Before(plan.user.RolesAt) {
		plan.user.RolesAt = who.At
	}
	return plan, nil
}

func findIdentity(ctx context.Context, v *engine.View, who Identity) (user storedUser, found bool, err error) {
	name := catalog.Fold(who.Name)
	if who.Issuer != "" {
		if name, found, err = identities.Get(ctx, v, identityKey(who.Issuer, who.Subject)); err != nil || !found {
			return user, false, err
		}
	}
	user, found, err = users.Get(ctx, v, name)
	// After an import, the name may be that of a user whom the store had already.
	somebodyElse := who.Issuer != "" && (user.Issuer != who.Issuer || user.Subject != who.Subject)
	if err != nil || !found || somebodyElse {
		return user, false, err
	}
	return user, true, user.locate(ctx, v)
}

// admit stores what an identity says, unless that would add a user with no role.
func (c *Control) admit(ctx context.Context, tx *engine.Tx, who Identity) (admission, error) {
	plan, err := c.planAdmission(ctx, tx.View, who)
	if plan.void != nil {
		c.core.Logger().WarnContext(ctx, "a role from a sign-in gives nothing",
			"user", plan.user.Name, "error", plan.void)
	}
	if err != nil || !plan.known && !plan.changes {
		return plan, err
	}
	action := "user.change"
	if !plan.known {
		action, plan.user.Created = "user.add", tx.Now
		if who.Issuer != "" {
			plan.user.Name, err = c.reserveName(ctx, tx, who)
		}
		if err = cmp.Or(err, checkName("user", plan.user.Name), enforced.Put(tx, "all", true)); err != nil {
			return plan, err
		}
	}
	if plan.changes {
		tx.Audit(action, plan.user.Name, plan.user.summary())
	}
	plan.user.Stamp = cmp.Or(plan.user.Stamp, rand.Text())
	return plan, plan.user.put(tx)
}

var notInNames = regexp.MustCompile(`[^\pL\pN_.@+-]+`)

// reserveName gives an identity a name that nobody else has or had.
func (c *Control) reserveName(ctx context.Context, tx *engine.Tx, who Identity) (string, error) {
	const longest = 100 // which leaves room for a suffix
	wanted := []rune(strings.Trim(notInNames.ReplaceAllString(cmp.Or(who.Name, who.Subject), "-"), ".@+-"))
	base := cmp.Or(string(wanted[:min(len(wanted), longest)]), "user")
	key := identityKey(who.Issuer, who.Subject)
	program := c.core.Principal(context.Background()).Actor
	for name, n := base, 2; ; name, n = fmt.Sprint(base, "-", n), n+1 {
		folded := catalog.Fold(name)
		_, taken, takenErr := users.Get(ctx, tx, folded)
		former, used, err := formerNames.Get(ctx, tx, folded)
		if err = cmp.Or(takenErr, err); err != nil {
			return "", err
		}
		free := !taken && (!used || former == key)
		if free && folded != catalog.Fold(string(program)) {
			return name, identities.Put(tx, key, folded)
		}
	}
}
