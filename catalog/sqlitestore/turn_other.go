//go:build !linux

package sqlitestore

import (
	"context"

	"github.com/stocktake/stocktake/catalog/store"
)

func (*Store) turn(context.Context) (store.Turn, error) { return store.Turn{}, nil }
