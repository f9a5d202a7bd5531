package databricks_test

import (
	"fmt"
	"net/http"

	"github.com/stocktake/stocktake/internal/testkit/fake/databricks"
)

func Example() {
	workspace := databricks.Start()
	defer workspace.Close()
	workspace.Put(databricks.Table{Name: "c.s.shown"}, databricks.Table{Name: "c.s.hidden"})
	workspace.SetQuirks(databricks.Quirks{Access: databricks.TableReader})
	workspace.Hide("c.s.hidden")
	for _, path := range []string{"c.s.shown", "c.s.hidden", "c.s.gone", "c.s.shown?no_such_parameter=1"} {
		request, _ := http.NewRequest(http.MethodGet, workspace.Endpoint()+"/api/2.1/unity-catalog/tables/"+path, nil)
		request.Header.Set("Authorization", "Bearer "+databricks.Token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			panic(err)
		}
		response.Body.Close()
		fmt.Println(response.StatusCode)
	}
	// Output:
	// 200
	// 403
	// 404
	// 400
}
