package harvesting

import (
	"github.com/stocktake/stocktake/internal/dispatch"
	"github.com/stocktake/stocktake/internal/vault"
)

// Parts are what a harvester shares with the packages that build on it.
type Parts struct {
	Vault   *vault.Vault
	Folders Folders
	Orders  *dispatch.Orders
}

// A Holder is embedded in a harvester. It has no exported member, so it adds nothing to the
// harvester's API.
type Holder struct{ parts *Parts }

// Hold returns a holder of parts.
func Hold(parts Parts) Holder { return Holder{&parts} }

func (h Holder) held() *Parts { return h.parts }

// Of returns the parts of a harvester.
func Of(harvester interface{ held() *Parts }) *Parts { return harvester.held() }
