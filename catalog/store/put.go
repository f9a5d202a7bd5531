package store

import (
	"slices"
	"time"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/pack"
	"github.com/stocktake/stocktake/internal/wire"
)

// A Put is what one actor says about an asset that they put. It stands apart from the claims of
// sources, so that no sync judges it.
type Put struct {
	By model.Actor `json:"by"`
	// At is when it last changed.
	At         time.Time        `json:"at"`
	Attributes model.Attributes `json:"attributes,omitempty"`

	Unknown model.Unknown `json:"unknown,omitempty"`
}

// PutBy returns what an actor put, or nil.
func (n *Node) PutBy(actor model.Actor) *Put {
	for i := range n.Puts {
		if n.Puts[i].By == actor {
			return &n.Puts[i]
		}
	}
	return nil
}

// OnlyPut reports whether the asset is present with no source that shows it: because it was put,
// or was made to hold what was.
func (n *Node) OnlyPut() bool {
	if n.Status != model.Present || len(n.Puts) == 0 && len(n.Claims) > 0 {
		return false
	}
	return !slices.ContainsFunc(n.Claims, func(c Claim) bool { return c.Absence == nil })
}

func (p *Put) pack(w *wire.Writer) {
	w.EndExtras(string(p.Unknown))
	w.String(string(p.By))
	w.Time(p.At)
	pack.WriteAttributes(p.Attributes, w)
}

func (p *Put) unpack(r *wire.Reader) {
	p.Unknown = model.Unknown(r.EndExtras())
	p.By, p.At, p.Attributes = model.Actor(r.String()), r.Time(), pack.ReadAttributes(r)
}
