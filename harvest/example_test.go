package harvest_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"golang.org/x/sync/errgroup"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/scope"
)

func ExampleHarvester_Sync() {
	ctx := context.Background()
	h, database := exampleShop()
	database.rename("clients", "customers")

	run, err := h.Sync(ctx, "pg", harvest.SyncOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.State)
	for line, err := range h.Lines(ctx, run.ID, harvest.LineOptions{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(line.Op, line.Old, line.New)
	}
	// Output:
	// succeeded
	// rename pg.shop.sales.clients pg.shop.sales.customers
}

func ExampleHarvester_Preview() {
	ctx := context.Background()
	h, database := exampleShop()
	delete(database, "orders")

	preview, err := h.Preview(ctx, "pg", harvest.PreviewOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for line, err := range preview.Lines(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(line.Op, line.Key, line.Impact)
	}
	// Output: missing pg.shop.sales.orders [pg.shop.sales.revenue bi.finance.reports.monthly]
}

func ExampleHarvester_Why() {
	ctx := context.Background()
	h, _ := exampleShop()
	if _, err := h.SetSource(ctx, harvest.Spec{Code: "pg", Include: []string{"shop.sales.orders"}}); err != nil {
		log.Fatal(err)
	}
	if _, err := h.Sync(ctx, "pg", harvest.SyncOptions{}); err != nil {
		log.Fatal(err)
	}
	why, err := h.Why(ctx, catalog.Key{"pg", "shop", "sales", "clients"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", why.Status, why.Reason)
	// Output: present: run 1 saw it in the source; run 3 did not judge it: it is outside the include patterns
}

func ExampleHarvester_SyncStaged() {
	ctx := context.Background()
	h, database := exampleShop()
	database.create("refunds")

	h.Analyze(ctx, "pg")
	results, err := h.SyncStaged(ctx, harvest.SyncOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		fmt.Println(result.Source, result.Run.State, result.Run.Added)
	}
	// Output: pg succeeded 2
}

func ExampleHarvester_PutSource() {
	ctx := context.Background()
	key := harvest.NewSecretKey() // a program keeps key.Encode() outside the store, for ParseKey
	h := harvest.New(catalog.New(memstore.New(), catalog.Options{}), harvest.Options{
		Connectors: connector.Set{postgres.Connector{UseEnvironment: true}},
		Keyring:    harvest.Keys{key},
	})

	source, err := h.PutSource(ctx, harvest.Spec{
		Code:      "shop",
		URL:       "postgres://reader@localhost/shop",
		Secrets:   map[string]connector.Secret{"password": "correct horse"},
		Exclude:   []string{"shop.scratch"},
		OnMissing: catalog.Mark,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(source.Code, source.Connector, source.OnMissing)
	for name, stamp := range source.Secrets {
		fmt.Println(name, "was set by", stamp.By)
	}
	// Output:
	// shop postgres mark
	// password was set by system
}

func ExampleHarvester_SyncPlan() {
	ctx := context.Background()
	h, database := exampleShop()
	database.create("refunds")

	preview, err := h.Preview(ctx, "pg", harvest.PreviewOptions{})
	if err != nil {
		log.Fatal(err)
	}
	var plan bytes.Buffer
	if err := preview.WritePlan(&plan); err != nil {
		log.Fatal(err)
	}

	delete(database, "orders") // after the preview, so no part of the plan
	run, err := h.SyncPlan(ctx, "pg", &plan)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Added, "added,", run.Missing, "missing")
	// Output: 2 added, 0 missing
}

func ExampleDiff() {
	ctx := context.Background()
	snapshot := func(description string) *catalog.Snapshot {
		s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{}) // or from connector.Capture
		s.Add(catalog.Item{Place: scope.Place{"shop"}, Kind: catalog.KindDatabase})
		s.Add(catalog.Item{
			Place: scope.Place{"shop", "orders"}, Kind: catalog.KindTable,
			Attributes: catalog.Attributes{{Name: catalog.AttrDescription, Value: description}},
		})
		s.Listed(scope.Place{"shop"}, scope.Complete)
		return s
	}

	diff, err := harvest.Diff(ctx, "mysql", snapshot("All orders"), snapshot("Paid orders"))
	if err != nil {
		log.Fatal(err)
	}
	for line, err := range diff.Lines(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %s: %q to %q\n", line.Key, line.Field, line.Old, line.New)
	}
	// Output: mysql.shop.orders description: "All orders" to "Paid orders"
}

func ExampleHarvester_SetSchedule() {
	h, _ := exampleShop()
	schedule, err := h.SetSchedule(context.Background(), harvest.Schedule{Source: "pg", When: "weekly monday 02:30", TimeZone: "UTC"})
	if err != nil {
		log.Fatal(err)
	}
	// Any queue that is running then starts it.
	fmt.Println(schedule.Next.Format("Monday 15:04"))
	// Output: Monday 02:30
}

func ExampleWorker() {
	h, database := exampleShop()
	database.create("refunds")

	ctx, stop := context.WithCancel(context.Background())
	worker := harvest.NewWorker(h, harvest.WorkerOptions{})
	var group errgroup.Group
	group.Go(func() error { return worker.Run(ctx) })

	queued, err := worker.Start(ctx, "pg", harvest.SyncOptions{})
	if err != nil {
		log.Fatal(err)
	}
	run, err := h.Wait(ctx, queued.ID)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.State, run.Added)

	stop()
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	// Output: succeeded 2
}

func ExampleSharedWorker() {
	ctx, stop := context.WithCancel(context.Background())
	worker := harvest.NewSharedWorker(harvest.WorkerOptions{Runs: 2})
	var group errgroup.Group
	for _, tenant := range []string{"acme", "globex"} {
		h, _ := exampleShop()
		queue := worker.For(h)
		group.Go(func() error { return queue.Run(ctx) })

		queued, err := queue.Start(ctx, "pg", harvest.SyncOptions{})
		if err != nil {
			log.Fatal(err)
		}
		run, err := h.Wait(ctx, queued.ID)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(tenant, run.State)
	}

	stop()
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// acme succeeded
	// globex succeeded
}

func ExampleHarvester_Inbox() {
	ctx := context.Background()
	// With no native ids, a rename is only a likeness.
	database := memory{"clients": {Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "id"}, {Name: "email"}}}}
	h := harvest.New(catalog.New(memstore.New(), catalog.Options{}), harvest.Options{
		Connectors: connector.Set{database},
	})
	if _, err := h.AddSource(ctx, harvest.Spec{Code: "pg", URL: "memory:"}); err != nil {
		log.Fatal(err)
	}
	if _, err := h.Sync(ctx, "pg", harvest.SyncOptions{}); err != nil {
		log.Fatal(err)
	}
	database.rename("clients", "customers")
	if _, err := h.Sync(ctx, "pg", harvest.SyncOptions{}); err != nil {
		log.Fatal(err)
	}

	items, err := h.Inbox(ctx, "pg")
	if err != nil {
		log.Fatal(err)
	}
	for _, item := range items {
		fmt.Println(item.Kind, item.Old, item.New)
		if err := h.Accept(ctx, item.ID, ""); err != nil {
			log.Fatal(err)
		}
	}
	// Output: rename pg.shop.sales.clients pg.shop.sales.customers
}

func ExampleHarvester_Runs() {
	h, _ := exampleShop()
	for run, err := range h.Runs(context.Background(), harvest.RunOptions{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(run.ID, run.Source, run.State)
	}
	// Output:
	// 2 bi succeeded
	// 1 pg succeeded
}

func ExampleHarvester_Apply() {
	h, _ := exampleShop()
	config := harvest.Config{
		Sources: []harvest.Spec{{Code: "pg", Exclude: []string{"**.tmp_*"}}},
		Curation: []harvest.Curation{
			{Key: catalog.Key{"pg", "shop", "hr"}, Annotation: catalog.Annotation{Owners: catalog.ListEdit{Add: []string{"people"}}}},
		},
	}
	for range 2 {
		fmt.Println(h.Apply(context.Background(), config, harvest.ApplyOptions{}))
	}
	// Output:
	// [{source pg changed [{exclude  **.tmp_*}]} {curation pg.shop.hr waiting []}] <nil>
	// [{source pg unchanged []} {curation pg.shop.hr waiting []}] <nil>
}

func ExampleHarvester_RemoveSource() {
	ctx := context.Background()
	h, _ := exampleShop()
	if _, err := h.RemoveSource(ctx, "bi", catalog.Mark); err != nil {
		log.Fatal(err)
	}
	report, err := h.Catalog().Get(ctx, catalog.Key{"bi", "finance", "reports", "monthly"})
	fmt.Println(report.Status, err)
	// Output: missing <nil>
}

func ExampleHarvester_Reseal() {
	ctx, c := context.Background(), catalog.New(memstore.New(), catalog.Options{})
	with := func(keys ...harvest.SecretKey) *harvest.Harvester {
		return harvest.New(c, harvest.Options{Connectors: connector.Set{postgres.Connector{}}, Keyring: harvest.Keys(keys)})
	}
	old, current := harvest.NewSecretKey(), harvest.NewSecretKey()
	if _, err := with(old).AddSource(ctx, harvest.Spec{Code: "shop", URL: "postgres://reader:s3cret@localhost/shop"}); err != nil {
		log.Fatal(err)
	}
	// After this the old key can be thrown away.
	fmt.Println(with(current, old).Reseal(ctx))
	// Output: 1 <nil>
}
