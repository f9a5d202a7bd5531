package store

import (
	"slices"
	"time"

	"github.com/stocktake/stocktake/catalog/model"
)

// reported reports whether the asset has gone from its sources and is present only because the
// policy is [Report]. What a removed source left behind has not gone: nobody looked.
func (n *Node) reported() bool {
	if n.Status != model.Present || len(n.Claims) == 0 || n.Claims[0].Absence == nil {
		return false
	}
	absence, absent := n.Absence()
	looked := func(c Claim) bool { return c.Absence.Reason != model.ReasonRemoved }
	return absent && absence.Judged && slices.ContainsFunc(n.Claims, looked)
}

// MissingSince returns when the asset was found absent, or zero if it does not count as gone.
func (n *Node) MissingSince() time.Time {
	if n.Status == model.Present && !n.reported() {
		return time.Time{}
	}
	absence, _ := n.Absence()
	return absence.Since
}
