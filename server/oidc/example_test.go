package oidc_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/server"
	"github.com/stocktake/stocktake/server/oidc"
)

func Example() {
	ctx := context.Background()
	c := catalog.New(memstore.New(), catalog.Options{Authorizer: access.Authorizer{}})
	if _, err := access.New(c).Bootstrap(ctx); err != nil {
		log.Fatal(err)
	}
	provider, err := oidc.New(ctx, c, oidc.Options{
		Issuer: "https://id.example.com", ClientID: "stocktake", ClientSecret: os.Getenv("CLIENT_SECRET"),
		PublicURL: "https://example.com/catalog",
		Roles: map[string][]access.Grant{
			oidc.Everybody: {{Role: access.Reader}},
			"finance":      {{Role: access.Steward, Over: catalog.Key{"warehouse", "dw", "finance"}}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.New(ctx, harvest.New(c, harvest.Options{}), server.Options{Prefix: "/catalog", Provider: provider})
	if err != nil {
		log.Fatal(err)
	}
	http.NewServeMux().Handle("/catalog/", s)
	fmt.Println("Allow at the issuer:", provider.RedirectURI())
	// Output: Allow at the issuer: https://example.com/catalog/signin-callback
}
