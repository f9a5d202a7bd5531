package federation_test

import (
	"context"
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

// Two systems send their own events. A change in one reaches the other as far as the rules allow.
// In these examples, must panics on an error.
func Example() {
	ctx := context.Background()
	h := harvest.New(catalog.New(memstore.New(), catalog.Options{}), harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}})
	hub := federation.New(h, federation.Options{})

	must(hub.PutDomain(ctx, "customer", []record.Field{{Name: "number", Key: "id"}, {Name: "city"}, {Name: "credit", Type: record.Decimal}}))
	for _, name := range []string{"shop", "loans"} {
		must(hub.PutZone(ctx, record.Zone{Name: name}))
		must(hub.AddAdaptor(ctx, federation.AdaptorSpec{Name: name, URL: federation.EventsURL, Domain: "customer", Zone: name, Mode: record.Standard}))
		must(hub.Send(ctx, name, []record.Event{{Op: record.Create, Row: name + "-1", Values: record.Values{"number": "4711"}}}, federation.SendOptions{}))
	}
	must(hub.AddRule(ctx, record.Rule{Zone: "shop", Direction: record.Outbound}))
	must(hub.AddRule(ctx, record.Rule{Zone: "loans", Direction: record.Inbound, Fields: []string{"city"}}))

	moved := record.Event{Op: record.Update, Row: "shop-1", Values: record.Values{"city": "York", "credit": "900"}}
	for _, route := range must(hub.Send(ctx, "shop", []record.Event{moved}, federation.SendOptions{})).Routes {
		fmt.Println(route.To, "gets", route.Fields, "but not", route.Withheld, "as", route.Reason)
	}
	for _, write := range must(hub.Collect(ctx, "loans", 10)) {
		fmt.Println(write.Op, write.Row, write.Values)
	}
	// Output:
	// loans gets [city] but not [credit] as no inbound rule of zone loans allows it
	// update loans-1 map[city:York]
}

// twoSystems returns a hub in which a shop and a lender each hold a customer, under different numbers.
func twoSystems(ctx context.Context) *federation.Hub {
	h := harvest.New(catalog.New(memstore.New(), catalog.Options{}), harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}})
	hub := federation.New(h, federation.Options{})
	must(hub.PutDomain(ctx, "customer", []record.Field{{Name: "name", Key: "name"}, {Name: "phone", Key: "phone"}, {Name: "number", Key: "id"}}))
	must(hub.PutZone(ctx, record.Zone{Name: "bank"}))
	for i, name := range []string{"shop", "loans"} {
		must(hub.AddAdaptor(ctx, federation.AdaptorSpec{Name: name, URL: federation.EventsURL, Domain: "customer", Zone: "bank"}))
		values := record.Values{"name": "Robin Ashgrove", "phone": "07700 900123", "number": fmt.Sprint(4711 + i)}
		must(hub.Send(ctx, name, []record.Event{{Op: record.Create, Row: "1", Values: values}}, federation.SendOptions{}))
	}
	return hub
}

func ExampleHub_Records() {
	ctx := context.Background()
	for r, err := range twoSystems(ctx).Records(ctx, federation.Query{Keys: record.Values{"phone": "+44 7700 900123"}}) {
		link := must(r, err).Links[0]
		fmt.Println(link.Adaptor, link.Row, link.Keys["number"])
	}
	// Output:
	// shop 1 4711
	// loans 1 4712
}

func ExampleHub_Reviews() {
	ctx := context.Background()
	hub := twoSystems(ctx)
	for review, err := range hub.Reviews(ctx, "customer", "", 0) {
		must(review, err)
		merged := must(hub.Merge(ctx, review.A.ID, review.B.ID))
		fmt.Println(len(merged.Links), "rows,", merged.Links[0].Why.Text)
	}
	// Output: 2 rows, decided by a person
}

func ExampleHub_Erase() {
	ctx := context.Background()
	hub := twoSystems(ctx)
	_, r, err := hub.Locate(ctx, "shop", "1")
	fmt.Println(hub.Erase(ctx, must(r, err).ID), must(hub.Domain(ctx, "customer")).Records)
	// Output: <nil> 1
}
