package oidc

import (
	"cmp"
	"context"
	"strings"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/stocktake/stocktake/catalog/access"
)

type claims map[string]any

// identity reads a verified token. Many issuers leave groups out of their tokens, and give them as
// user info to whoever has accessToken.
func (p *Provider) identity(
	ctx context.Context, from *issuer, token *gooidc.IDToken, accessToken string,
) (access.Identity, error) {
	who := access.Identity{Issuer: p.options.Issuer, Subject: token.Subject, At: token.IssuedAt}
	var said claims
	if err := token.Claims(&said); err != nil {
		return access.Identity{}, err
	}
	groups, listed := said.list(p.options.GroupsClaim)
	// Where only Everybody has roles, groups make no difference.
	needGroups := !listed && (len(p.options.Roles) > 1 || p.options.Roles[Everybody] == nil)
	who.Name = said.name()
	if needGroups || who.Name == "" {
		info, err := from.userInfo(ctx, accessToken, token.Subject)
		if err != nil && needGroups {
			return access.Identity{}, err
		}
		who.Name = cmp.Or(who.Name, info.name(), withoutDomain(token.Subject))
		if needGroups && len(info) > 0 {
			groups, _ = info.list(p.options.GroupsClaim)
			who.At = p.now()
		}
	}
	for _, group := range append(groups, Everybody) {
		who.Grants = append(who.Grants, p.options.Roles[group]...)
	}
	return who, nil
}

// userInfo gives no claims if the issuer declines to, as it does for a program's token. It fails in
// an outage, which must not pass for having left every group.
func (i *issuer) userInfo(ctx context.Context, accessToken, subject string) (said claims, _ error) {
	info, err := i.UserInfo(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: accessToken}))
	if isOutage(err) {
		return nil, err
	}
	if err == nil && info.Subject == subject {
		err = info.Claims(&said)
		return said, err
	}
	return claims{}, nil
}

// name has an @ only if it is an address that the issuer has verified.
func (c claims) name() string {
	email, _ := c["email"].(string)
	if verified := c["email_verified"]; email != "" && (verified == true || verified == "true") {
		return email
	}
	username, _ := c["preferred_username"].(string)
	return withoutDomain(cmp.Or(username, email))
}

func withoutDomain(name string) string {
	name, _, _ = strings.Cut(strings.TrimLeft(name, "@"), "@")
	return name
}

// list returns the texts of a claim. The name of one may have dots in it, and else they lead into objects.
func (c claims) list(name string) (texts []string, found bool) {
	switch value := c[name].(type) {
	case string:
		return []string{value}, true
	case []any:
		for _, item := range value {
			if text, ok := item.(string); ok {
				texts = append(texts, text)
			}
		}
		return texts, true
	}
	outer, inner, _ := strings.Cut(name, ".")
	if object, ok := c[outer].(map[string]any); ok {
		return claims(object).list(inner)
	}
	return nil, false
}
