package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/server"
	"github.com/stocktake/stocktake/server/oidc"
)

// clientSecretVariable has no flag, since other users can read a command line.
const clientSecretVariable = "STOCKTAKE_OIDC_CLIENT_SECRET"

// oidcFlags is what the command line says of OpenID Connect.
type oidcFlags struct {
	options oidc.Options
	roles   []string
}

func (o *oidcFlags) add(flags *pflag.FlagSet) {
	to := &o.options
	flags.StringVar(&to.Issuer, "oidc-issuer", "", "let people sign in at the OpenID Connect issuer with this `URL`")
	flags.StringVar(&to.ClientID, "oidc-client-id", "", "the client's `id`; its secret goes in $"+clientSecretVariable)
	flags.StringVar(&to.PublicURL, "oidc-public-url", "", "the `URL` that browsers use, with any prefix")
	flags.StringArrayVar(&o.roles, "oidc-role", nil,
		"give a group a role, as `GROUP=ROLE`, or GROUP=ROLE:KEY over a branch; * is everybody; may be repeated")
	flags.StringVar(&to.GroupsClaim, "oidc-groups-claim", "groups", "the `claim` that lists a person's groups")
	flags.StringSliceVar(&to.Scopes, "oidc-scopes", nil,
		"the `scopes` to ask for beside openid (default: profile, email, and groups if it is offered)")
	flags.StringVar(&to.Audience, "oidc-audience", "",
		"the `audience` of tokens sent to the API (default: the client id)")
	flags.StringVar(&to.Name, "oidc-name", "", "the issuer's `name` on the sign-in page (default: its host)")
	flags.DurationVar(&to.SessionLifetime, "oidc-session", 8*time.Hour, "how long a sign-in at the issuer lasts")
}

// groupRole takes the shortest group that fits, since a group such as CN=data,OU=teams has = in it.
var groupRole = regexp.MustCompile(`^(.+?)=([\pL\pN_][\pL\pN_.@+-]*)(?::(.+))?$`)

// parse returns nil if no flag of OpenID Connect was given.
func (o *oidcFlags) parse(flags *pflag.FlagSet) (*oidc.Options, error) {
	asked := false
	flags.Visit(func(flag *pflag.Flag) { asked = asked || strings.HasPrefix(flag.Name, "oidc-") })
	if !asked {
		return nil, nil
	}
	options := o.options
	options.ClientSecret = strings.TrimSpace(os.Getenv(clientSecretVariable))
	options.Scopes = strings.Fields(strings.Join(options.Scopes, " "))
	options.Roles = map[string][]access.Grant{}
	for _, text := range o.roles {
		parts := groupRole.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("--oidc-role %q is not GROUP=ROLE or GROUP=ROLE:KEY", text)
		}
		group, grant := parts[1], access.Grant{Role: parts[2]}
		if parts[3] != "" {
			var err error
			if grant.Over, err = catalog.ParseKey(parts[3]); err != nil {
				return nil, fmt.Errorf("--oidc-role %q: %w", text, err)
			}
		}
		options.Roles[group] = append(options.Roles[group], grant)
	}
	if err := options.Validate(); err != nil {
		const needed = "--oidc-issuer, --oidc-client-id, --oidc-public-url and --oidc-role"
		return nil, fmt.Errorf("OpenID Connect needs %s:\n%w", needed, err)
	}
	return &options, nil
}

// newProvider only warns of an issuer that is down, since tokens and schedules work without it.
func newProvider(ctx context.Context, c *catalog.Catalog, options oidc.Options) (server.Provider, error) {
	provider, err := oidc.New(ctx, c, options)
	if err != nil {
		return nil, fmt.Errorf("--oidc-role: %w", err)
	}
	c.Logger().Info("signing in with OpenID Connect", "issuer", options.Issuer, "redirect_uri", provider.RedirectURI())
	if err := provider.Check(ctx); err != nil {
		c.Logger().Warn("the issuer cannot be used yet, and each sign-in will try again", "error", err)
	}
	return provider, nil
}
