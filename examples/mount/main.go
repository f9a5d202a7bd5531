// Mount is a service that has a PostgreSQL database and a sign-in of its own, and serves a
// catalogue at /catalog beside its own routes.
//
//	DATABASE_URL=postgres://localhost/intranet STOCKTAKE_KEY=$(openssl rand -base64 32) go run ./examples/mount
//
// It expects the host's table sessions (id text, person text, admin boolean), whose id is in the
// cookie "session".
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	_ "github.com/lib/pq"
	"golang.org/x/sync/errgroup"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/server"
)

func main() {
	if err := start(); err != nil {
		log.Fatal(err)
	}
}

func start() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	key, err := harvest.ParseSecretKey(os.Getenv("STOCKTAKE_KEY"))
	if err != nil {
		return fmt.Errorf("$STOCKTAKE_KEY: %w", err)
	}
	db, err := sql.Open("postgres", os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:8080")
	if err != nil {
		return err
	}
	return serve(ctx, listener, db, key)
}

func serve(ctx context.Context, listener net.Listener, db *sql.DB, key harvest.SecretKey) error {
	// The catalogue's tables go into a schema of their own.
	store, err := pgstore.New(ctx, db, pgstore.Options{})
	if err != nil {
		return err
	}
	people := directory{db}
	c := catalog.New(store, catalog.Options{Authorizer: people, Resolver: lineage.Resolver{}, Logger: slog.Default()})
	h := harvest.New(c, harvest.Options{
		// Those who add sources get nothing of this process: no credentials, and no files.
		Connectors: []connector.Connector{postgres.Connector{}}, Folders: []string{},
		Keyring: harvest.Keys{key},
	})
	catalogue, err := server.New(ctx, h, server.Options{Prefix: "/catalog", Authenticate: people.signedIn})
	if err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "the host's own page") })
	mux.Handle("/catalog/", catalogue)
	web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return catalogue.Run(ctx) })
	group.Go(func() error { return web.Serve(listener) })
	<-ctx.Done()
	_ = web.Close() // Serve reports it
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// A directory is the host's own knowledge of people.
type directory struct{ db *sql.DB }

// signedIn is a [server.Authenticator].
func (d directory) signedIn(r *http.Request) (person catalog.Actor, err error) {
	cookie, err := r.Cookie("session")
	if err != nil {
		return "", server.ErrUnauthenticated
	}
	err = d.db.QueryRowContext(r.Context(), "SELECT person FROM sessions WHERE id = $1", cookie.Value).Scan(&person)
	if errors.Is(err, sql.ErrNoRows) {
		return "", server.ErrUnauthenticated
	}
	return person, err
}

// Rights makes it a [catalog.Authorizer]. To keep users and roles in the catalogue instead, use
// that of package access.
func (d directory) Rights(ctx context.Context, _ catalog.Reader, person catalog.Actor) (catalog.Rights, error) {
	var admin sql.NullBool
	err := d.db.QueryRowContext(ctx, "SELECT bool_or(admin) FROM sessions WHERE person = $1", person).Scan(&admin)
	switch everywhere := []catalog.Key{nil}; {
	case err != nil || !admin.Valid:
		return catalog.Rights{}, err
	case admin.Bool:
		return catalog.AllRights(), nil
	default:
		return catalog.Rights{catalog.ViewAssets: everywhere, catalog.Curate: everywhere}, nil
	}
}
