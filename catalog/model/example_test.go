package model_test

import (
	"fmt"

	"github.com/stocktake/stocktake/catalog/model"
)

func ExampleAttributes_With() {
	stored := model.Attributes{{Name: "owner", Value: "etl"}, {Name: "type", Value: "int"}}
	read := model.Attributes{{Name: "nullable", Value: "true"}, {Name: "owner", Value: ""}}
	fmt.Println(stored.With(read))
	// Output: [{nullable true} {type int}]
}

func ExampleRights_Allows() {
	rights := model.Rights{model.Curate: {{"pg", "shop"}}}
	fmt.Println(rights.Allows(model.Curate, model.Key{"pg", "shop", "sales"}), rights.Allows(model.Curate, model.Key{"pg", "hr"}))
	// Output: true false
}
