package rest

import "github.com/stocktake/stocktake/catalog"

// Parameters that are read as text. Bare, huma would read them by their Go kinds.
type (
	// Key is a [catalog.Key].
	Key struct{ catalog.Key }
	// ID is a [catalog.ID].
	ID struct{ catalog.ID }
	// Serial is a [catalog.Serial].
	Serial struct{ catalog.Serial }
)

// AtKey is the part of an input that names an asset. A key travels in the query, since proxies
// rewrite the slashes and dots in a path.
type AtKey struct {
	At Key `query:"key" required:"true" example:"shop.shop.sales.orders"`
}

// Key returns the asset's key.
func (a AtKey) Key() catalog.Key { return a.At.Key }

// AtSerial is the part of an input that names a run, a request or the like.
type AtSerial struct {
	At Serial `path:"id"`
}

// ID returns its number.
func (a AtSerial) ID() catalog.Serial { return a.At.Serial }

// AtSource is the part of an input that names a source.
type AtSource struct {
	Code string `path:"code"`
}

// AtName is the part of an input that names a user, a role or the like.
type AtName struct {
	Name string `path:"name"`
}

// AtID is the part of an input that names something whose id is any text.
type AtID struct {
	ID string `path:"id"`
}

// Filtered is the part of an input that holds conditions on assets.
type Filtered struct {
	Conditions conditions `query:"filter" example:"tag:pii -has:owner tier>1" doc:"Conditions with spaces between them, all of which must hold."`
}

// Filter returns them.
func (f Filtered) Filter() catalog.Filter { return f.Conditions.filter }

type conditions struct{ filter catalog.Filter }

func (c *conditions) UnmarshalText(text []byte) (err error) {
	c.filter, err = catalog.ParseFilter(string(text))
	return err
}
