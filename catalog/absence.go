package catalog

import (
	"slices"
	"time"
)

// reported reports whether the asset has gone from its sources and is present only because the
// policy is [Report]. What a removed source left behind has not gone: nobody looked.
func (n *Node) reported() bool {
	if n.Status != Present || len(n.Claims) == 0 || n.Claims[0].Absence == nil {
		return false
	}
	absence, absent := n.Absence()
	looked := func(c Claim) bool { return c.Absence.Reason != ReasonRemoved }
	return absent && absence.Judged && slices.ContainsFunc(n.Claims, looked)
}

// listedAs reports whether the asset belongs in a list of those with the status.
func (n *Node) listedAs(status Status) bool {
	return n.Status == status || status == Missing && n.reported()
}

// MissingSince returns when the asset was found absent, or zero if it does not count as gone.
func (n *Node) MissingSince() time.Time {
	if n.Status == Present && !n.reported() {
		return time.Time{}
	}
	absence, _ := n.Absence()
	return absence.Since
}

// Shown returns the word to show people for an asset that has this status and has been missing
// since the time given, if any. That is the status, except that an asset which has gone and
// which the policy [Report] keeps present is "absent".
func (s Status) Shown(missingSince time.Time) string {
	if s == Present && !missingSince.IsZero() {
		return "absent"
	}
	return string(s)
}
