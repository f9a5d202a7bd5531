package microsoft_test

import (
	"fmt"
	"log"
	"net/http"

	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
)

func ExampleStart() {
	server := microsoft.Start(microsoft.Sample())
	defer server.Close()
	get := func(path, resource string) int {
		request, err := http.NewRequest(http.MethodGet, "http://"+server.Address()+path, nil)
		if err != nil {
			log.Panic(err)
		}
		request.Header.Set("Authorization", "Bearer "+server.Token(resource))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			log.Panic(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	fmt.Println(get("/v1/workspaces", microsoft.APIResource), get("/v1/workspaces", microsoft.StorageResource))
	fmt.Println(get("/v1/workspaces?top=1", microsoft.APIResource), server.Violations())
	// Output:
	// 200 401
	// 400 [GET /v1/workspaces: no such parameter: top]
}
