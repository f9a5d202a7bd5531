package powerquery_test

import (
	"fmt"
	"log"

	"github.com/stocktake/stocktake/lineage/powerquery"
)

func ExampleDocument_Analyze() {
	document := powerquery.NewDocument(map[string]string{
		"Server": `"db.example.com" meta [IsParameterQuery = true]`,
	})
	result := document.Analyze(`let
		Source = PostgreSQL.Database(Server, "shop"),
		Facts = Source{[Schema = "gold", Item = "f_rev"]}[Data],
		Renamed = Table.RenameColumns(Facts, {{"amt", "Amount"}})
	in Renamed`, "Amount", "day")

	for _, source := range result.Sources {
		fmt.Println(source.Name.Connection, source.Name.Path, source.Columns)
	}
	// Output: postgres://db.example.com/shop [gold f_rev] [{amt Amount true} {day day true}]
}

func ExampleResult_Partial() {
	result := powerquery.Analyze(`Acme.Contents("example.com"){[Name = "orders"]}[Data]`)
	fmt.Println(len(result.Sources), result.Partial(), result.Problems[0].Message)
	// Output: 0 true the function Acme.Contents is not known
}

func ExampleDocument_Entity() {
	document := powerquery.NewDocument(map[string]string{"Lake": `Sql.Database("db.example.com", "sales")`})
	for _, source := range document.Entity("Lake", "dbo", "orders", "id").Sources {
		fmt.Println(source.Name.Connection, source.Name.Path, source.Columns)
	}
	// Output: sqlserver://db.example.com/sales [dbo orders] [{id id true}]
}

func ExampleParseSection() {
	queries, err := powerquery.ParseSection(`section Section1;
		shared Server = "db.example.com";
		shared Orders = Sql.Database(Server, "sales", [Query = "SELECT id FROM dbo.orders"]);`)
	if err != nil {
		log.Fatal(err)
	}
	for _, source := range powerquery.NewDocument(queries).Analyze(queries["Orders"]).Sources {
		fmt.Println(source.Name.Connection, source.Name.Path, source.Columns)
	}
	// Output: sqlserver://db.example.com/sales [dbo orders] [{id id true}]
}
