package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/server"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	c := catalog.New(memstore.New(), catalog.Options{Authorizer: access.Authorizer{}, Resolver: lineage.Resolver{}})
	token, err := access.New(c).Bootstrap(ctx)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.New(ctx, harvest.New(c, harvest.Options{Folders: []string{}}), server.Options{Prefix: "/catalog"})
	if err != nil {
		log.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- s.Run(ctx) }()
	mux := http.NewServeMux()
	mux.Handle("/catalog/", s)

	for _, authorization := range []string{"", "Bearer " + token} {
		request, answer := httptest.NewRequest(http.MethodGet, "/catalog/api/v1/settings", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", authorization)
		mux.ServeHTTP(answer, request)
		fmt.Println(answer.Code, answer.Header().Get("Content-Type"))
	}
	stop()
	fmt.Println(<-stopped)
	// Output:
	// 401 application/problem+json
	// 200 application/json
	// <nil>
}

// A host with a sign-in of its own says who each caller is. The catalogue still decides what they may do.
func ExampleAuthenticator() {
	ctx := context.Background()
	c := catalog.New(memstore.New(), catalog.Options{Authorizer: access.Authorizer{}})
	if _, err := access.New(c).AddUser(ctx, "analyst", access.Grant{Role: access.Reader}); err != nil {
		log.Fatal(err)
	}
	sessions := map[string]catalog.Actor{"a-session": "analyst"}
	s, err := server.New(ctx, harvest.New(c, harvest.Options{}), server.Options{
		Authenticate: func(r *http.Request) (catalog.Actor, error) { return sessions[r.Header.Get("X-Session")], nil },
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range []string{"/api/v1/assets", "/api/v1/users"} {
		request, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("X-Session", "a-session")
		s.ServeHTTP(answer, request)
		fmt.Println(path, answer.Code)
	}
	// Output:
	// /api/v1/assets 200
	// /api/v1/users 403
}

// A host that knows people's roles gives them too, and needs to add no users.
func ExampleWithRoles() {
	ctx := context.Background()
	c := catalog.New(memstore.New(), catalog.Options{Authorizer: access.Authorizer{}})
	if _, err := access.New(c).Bootstrap(ctx); err != nil {
		log.Fatal(err)
	}
	sessions := map[string]access.Identity{
		"one":     {Name: "analyst", Grants: []access.Grant{{Role: access.Reader}}},
		"another": {Name: "operator", Grants: []access.Grant{{Role: access.Sysadmin}}},
	}
	s, err := server.New(ctx, harvest.New(c, harvest.Options{}), server.Options{
		Authenticate: server.WithRoles(c, func(r *http.Request) (access.Identity, error) {
			return sessions[r.Header.Get("X-Session")], nil
		}),
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, session := range []string{"none", "one", "another"} {
		request, answer := httptest.NewRequest(http.MethodGet, "/api/v1/users", nil), httptest.NewRecorder()
		request.Header.Set("X-Session", session)
		s.ServeHTTP(answer, request)
		fmt.Println(session, answer.Code)
	}
	// Output:
	// none 401
	// one 403
	// another 200
}
