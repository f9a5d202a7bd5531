package snowflake_test

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
)

func Example() {
	account := snowflake.Start()
	defer account.Close()
	for _, body := range []string{
		`{"warehouse": "WH", "statement": "SELECT TABLE_NAME FROM SNOWFLAKE.ACCOUNT_USAGE.TABLES"}`,
		`{"warehouse": "WH", "statement": "SELECT NO_SUCH_COLUMN FROM SNOWFLAKE.ACCOUNT_USAGE.TABLES"}`,
		`{"warehouse": "wh", "statement": "SELECT TABLE_NAME FROM SNOWFLAKE.ACCOUNT_USAGE.TABLES"}`,
		`{"no_such_field": 1}`,
	} {
		request, _ := http.NewRequest(http.MethodPost, account.Endpoint()+"/api/v2/statements", strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+snowflake.AccessToken)
		request.Header.Set("X-Snowflake-Authorization-Token-Type", "PROGRAMMATIC_ACCESS_TOKEN")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			panic(err)
		}
		response.Body.Close()
		fmt.Println(response.StatusCode)
	}
	// Output:
	// 200
	// 422
	// 422
	// 400
}
