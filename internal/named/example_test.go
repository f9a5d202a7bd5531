package named_test

import (
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/named"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

func ExampleOf() {
	const sql = `CREATE PROCEDURE close() LANGUAGE plpgsql AS $$ BEGIN
		UPDATE orders SET "Closed (at)" = now() WHERE due < now();
		INSERT INTO log (note) SELECT count(*) FROM refunds;
	END $$`
	set := named.Of(catalog.Attributes{{Name: catalog.AttrDefinition, Value: sql}}, sqlparse.PostgreSQL)
	fmt.Println(set)

	stored := named.Of(catalog.Attributes{{Name: catalog.AttrUses, Value: set.String()}}, sqlparse.PostgreSQL)
	fmt.Println(stored.Whole, stored.Has("orders", "Closed (at)"), stored.Has("refunds", ""), stored.Has("refunds", "id"))
	// Output:
	// log(+, note), orders("closed (at)", due), refunds()
	// true true true false
}
