package mcpserver_test

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/server/mcpserver"
)

func Example() {
	ctx := context.Background()
	tools := mcpserver.New(harvest.New(catalog.New(memstore.New(), catalog.Options{}), harvest.Options{}), mcpserver.Options{})

	near, far := mcp.NewInMemoryTransports() // or &mcp.StdioTransport{}
	if _, err := tools.For(catalog.Principal{Actor: "assistant"}).Connect(ctx, far, nil); err != nil {
		log.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "example"}, nil).Connect(ctx, near, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	for tool := range session.Tools(ctx, nil) {
		fmt.Println(tool.Name, tool.Annotations.ReadOnlyHint)
	}
	// Output:
	// asset true
	// audit true
	// check true
	// diagram true
	// glossary true
	// impact true
	// joins true
	// lineage true
	// search true
	// why true
}
