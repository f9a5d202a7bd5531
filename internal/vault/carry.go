package vault

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
)

// An Edit is a change to something that signs in with stored secrets, such as a source.
type Edit struct {
	// Noun is what messages call the thing.
	Noun string
	// Connector, Settings and the names of its Secrets are as they were before.
	Connector string
	Settings  map[string]string
	Secrets   []string
	// Given is laid over the secrets of the new config. An empty one removes the stored one.
	Given map[string]connector.Secret
}

// Carry completes the config that the edit asks for. The one it returns has only the secrets to
// store anew; kept names the stored ones that stay, and all others go. It refuses an edit that
// would send a kept secret where it did not go before.
func (e Edit) Carry(d connector.Description, config connector.Config) (_ connector.Config, kept []string, err error) {
	given := map[string]connector.Secret{}
	maps.Copy(given, config.Secrets)
	maps.Copy(given, e.Given)
	for _, name := range e.Secrets {
		if _, replaced := given[name]; !replaced && d.Name == e.Connector && d.TakesSecret(config.Way, name) {
			kept = append(kept, name)
		}
	}
	slices.Sort(kept)
	maps.DeleteFunc(given, func(_ string, secret connector.Secret) bool { return secret == "" })

	config.Secrets = maps.Clone(given)
	for _, name := range kept {
		config.Secrets[name] = "kept" // stands in, unread, for the check
	}
	if config, err = d.Complete(config); err != nil {
		return connector.Config{}, nil, err
	}
	if len(kept) > 0 && d.Redirects(e.Settings, config.Settings) {
		return connector.Config{}, nil, catalog.InField(kept[0], fmt.Errorf(
			"the %s would point somewhere else, so its %s must be given again, or removed", e.Noun, strings.Join(kept, " and ")))
	}
	config.Secrets = given
	return config, kept, nil
}
