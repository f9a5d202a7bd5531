package fakesql_test

import (
	"fmt"

	"github.com/stocktake/stocktake/internal/testkit/fake/fakesql"
)

func ExampleCursor_Reword() {
	db := fakesql.Open("")
	defer db.Close()
	for _, statement := range []string{`SELECT LEN('it\'s')`, `SELECT typeof(1)`} {
		tokens, _ := fakesql.Split(statement, '"')
		cursor := fakesql.Cursor(tokens)
		query, err := cursor.Reword(func() (string, error) {
			if cursor.Skip("LEN (") {
				return "length(", nil
			}
			return "", nil
		})
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(db.Must(query))
	}
	// Output:
	// 4
	// unknown function typeof
}
