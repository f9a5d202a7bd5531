package pack_test

import (
	"fmt"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/pack"
	"github.com/stocktake/stocktake/internal/wire"
)

func ExampleWriteAttributes() {
	data := wire.Pack(func(w *wire.Writer) { pack.WriteAttributes(model.Attributes{{Name: "type", Value: "int"}}, w) })
	err := wire.Unpack(data, func(r *wire.Reader) { fmt.Println(pack.ReadAttributes(r)) })
	fmt.Println(err)
	// Output:
	// [{type int}]
	// <nil>
}
