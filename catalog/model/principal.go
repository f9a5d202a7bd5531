package model

import (
	"context"
)

// A Principal is whoever a call is made for. It can be stored, to act for them later.
type Principal struct {
	Actor Actor `json:"actor"`
	// Trusted is set for the program itself, which may do anything whatever its name.
	Trusted bool `json:"trusted,omitempty"`
}

type principalKey struct{}

// In returns a context whose calls are made for the principal.
func (p Principal) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// PrincipalOf returns whoever calls with ctx are made for, if it names anybody.
func PrincipalOf(ctx context.Context) (p Principal, named bool) {
	p, named = ctx.Value(principalKey{}).(Principal)
	return p, named
}
