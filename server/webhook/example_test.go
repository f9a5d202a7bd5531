package webhook_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/server/webhook"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	c, clients := catalog.New(memstore.New(), catalog.Options{}), catalog.Key{"pg", "shop", "sales", "clients"}
	if _, err := c.Put(ctx, catalog.AssetSpec{Key: clients, Kind: catalog.KindTable}); err != nil {
		log.Fatal(err)
	}
	hooks := webhook.New(harvest.New(c, harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}}), webhook.Options{})

	secret := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer stop()
		body, _ := io.ReadAll(r.Body)
		delivery, err := webhook.Verify(<-secret, r.Header, body, time.Now())
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		fmt.Println(delivery.Changes[0].Op, delivery.Changes[0].Key)
	}))

	subscription, err := hooks.Add(ctx, receiver.URL, webhook.Filter{Breaking: true})
	if err != nil {
		log.Fatal(err)
	}
	secret <- subscription.Secret
	if _, err := c.Delete(ctx, clients); err != nil {
		log.Fatal(err)
	}
	if err := hooks.Run(ctx); err != nil {
		log.Fatal(err)
	}
	receiver.Close()
	// Output: delete pg.shop.sales.clients
}
