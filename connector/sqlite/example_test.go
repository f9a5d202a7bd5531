package sqlite_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/sqlite"
	"github.com/stocktake/stocktake/scope"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "shop.db")
	db, err := sql.Open("sqlite", path)
	check(err)
	defer db.Close()
	_, err = db.Exec(`
		CREATE TABLE Customers (id INTEGER PRIMARY KEY, email TEXT UNIQUE);
		CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customers)`)
	check(err)

	config, err := sqlite.Connector{}.Parse("sqlite:" + path)
	check(err)
	snapshot, err := connector.Capture(context.Background(), sqlite.Connector{}, config, scope.Filter{})
	check(err)
	for item := range snapshot.Items(nil) {
		fmt.Println(item.Kind, item.Place)
		for _, column := range item.Fields {
			fmt.Println(" ", column.Name, column.Attributes.Get(catalog.AttrType))
		}
		for _, ref := range item.References {
			fmt.Println(" ", ref.Relation, scope.Place(ref.To.Path), ref.Columns)
		}
	}
	// Output:
	// database main
	// table main.Customers
	//   id INTEGER
	//   email TEXT
	// table main.orders
	//   id INTEGER
	//   customer INTEGER
	//   references main.Customers [{customer id false}]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
