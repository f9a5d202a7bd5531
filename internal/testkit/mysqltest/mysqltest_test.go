package mysqltest

import (
	"context"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServerKeepsItsDataUntilStopped(t *testing.T) {
	server := Fresh(t)
	server.Exec(t, "CREATE DATABASE shop")
	require.NoError(t, server.Restart())
	assert.ErrorContains(t, server.Run(t.Context(), "CREATE DATABASE shop"), "exists")

	stranger := Server{Address: server.Address, Password: "wrong"}
	assert.ErrorContains(t, stranger.Run(t.Context(), "SELECT 1"), "Access denied")

	require.NoError(t, server.Stop())
	assert.NoDirExists(t, server.dir)
}

func ExampleStart() {
	server, err := Start()
	if err != nil {
		log.Fatal(err)
	}
	log.Println(server.Run(context.Background(), "CREATE DATABASE shop"), server.Stop())
}
