package pgtest_test

import (
	"context"
	"log"

	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

func ExampleStart() {
	server, err := pgtest.Start(pgtest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	log.Println(server.Exec(context.Background(), "postgres", "CREATE DATABASE shop"), server.Stop())
}
