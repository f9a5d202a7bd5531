package csvfile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/csvfile"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

func ExampleNew() {
	ctx := context.Background()
	h := harvest.New(catalog.New(memstore.New(), catalog.Options{}), harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}})
	hub := federation.New(h, federation.Options{Drivers: []federation.Driver{csvfile.New()}})
	if _, err := hub.PutDomain(ctx, "customer", []record.Field{{Name: "email", Key: "email"}}); err != nil {
		log.Fatal(err)
	}
	if _, err := hub.PutZone(ctx, record.Zone{Name: "sales"}); err != nil {
		log.Fatal(err)
	}
	a, err := hub.AddAdaptor(ctx, federation.AdaptorSpec{Name: "shop", Domain: "customer", Zone: "sales", URL: "csv:testdata/customers.csv"})
	if err != nil {
		log.Fatal(err)
	}
	scanned, err := hub.Scan(ctx, a.Name, federation.ScanOptions{})
	fmt.Println(scanned.Scanned, "rows", err)
	// Output: 4 rows <nil>
}
