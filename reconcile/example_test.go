package reconcile_test

import (
	"errors"
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/reconcile"
	"github.com/stocktake/stocktake/scope"
)

func ExampleDiff() {
	snapshot := func(tables map[string]string) *catalog.Snapshot {
		s := catalog.NewSnapshot(catalog.Origin{Server: "db1"}, scope.Filter{})
		s.Add(catalog.Item{Place: scope.Place{"shop"}, Kind: catalog.KindDatabase})
		for name, id := range tables {
			s.Add(catalog.Item{Place: scope.Place{"shop", name}, Kind: catalog.KindTable, NativeID: id})
		}
		s.Listed(scope.Place{"shop"}, scope.Complete)
		return s
	}
	before := snapshot(map[string]string{"clients": "1", "carts": "2", "salaries": "3"})
	after := snapshot(map[string]string{"customers": "1"})
	after.Failed(scope.Place{"shop", "salaries"}, errors.New("permission denied"))

	for _, line := range reconcile.Diff("mysql", before, after) {
		fmt.Println(line.Op, line.Key)
	}
	// Output:
	// rename mysql.shop.customers
	// missing mysql.shop.carts
}

func ExampleJudge() {
	snapshot := func(tables ...string) *catalog.Snapshot {
		s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
		for _, name := range tables {
			s.Add(catalog.Item{Place: scope.Place{"shop", name}, Kind: catalog.KindTable})
		}
		s.Listed(scope.Place{"shop"}, scope.Complete)
		return s
	}
	filter, _ := scope.NewFilter([]string{"shop.dim_*"}, nil)
	verdicts, _ := reconcile.Judge("db", snapshot("dim_day", "dim_city", "orders"), snapshot("dim_day"),
		reconcile.Options{Filter: filter, Policy: catalog.Delete})
	for _, v := range verdicts[1:] {
		fmt.Printf("%s: %s %q %q\n", v.Key, v.Fate, v.Reason, v.Holds)
	}
	// Output:
	// db.shop.dim_city: marked "not in the source" "the run was narrowed"
	// db.shop.dim_day: seen "" ""
	// db.shop.orders: not_judged "it is outside the include patterns" ""
}

func ExampleNarrows() {
	fmt.Println(reconcile.Narrows("varchar(50)", "text"), reconcile.Narrows("bigint", "integer"))
	// Output: false true
}
