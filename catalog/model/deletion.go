package model

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// A Request asks for approval to delete assets: those of a governed kind, or those that a person
// asked about. One deletion raises at most one, however much it covers.
type Request struct {
	ID     Serial    `json:"id"`
	By     Actor     `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
	// Source and Run are set if a source's policy raised it.
	Source string `json:"source,omitempty"`
	Run    Serial `json:"run,omitzero"`
	// Assets counts what it covers, columns included, and Keys names the topmost, up to a thousand.
	Assets int   `json:"assets"`
	Keys   []Key `json:"keys"`
	// Asked is set if By only asked, which needs no right to delete. Whoever approves it needs that right.
	Asked bool `json:"asked,omitempty"`
	// MayApprove and MayReject say what the actor who read it may do with it.
	MayApprove bool `json:"may_approve,omitempty"`
	MayReject  bool `json:"may_reject,omitempty"`
}

// A DeletionStatus says whether an asset waits to be deleted, and what an actor may do to delete it.
type DeletionStatus struct {
	// Request is the oldest open one that covers the asset, or nil.
	Request *Request
	// Fields are the topmost columns or nested fields inside it that a request covers. It is empty if Request is set.
	Fields    []Key
	MayDelete bool
	MayAsk    bool
}

// A Deletion counts what came of a request to delete.
type Deletion struct {
	Deleted int `json:"deleted"`
	// Refused counts the assets that stay because something inside them does.
	Refused int `json:"refused"`
	// Denied counts those that the actor may not delete.
	Denied int `json:"denied"`
	// Awaiting counts those that wait for approval. Request is the one raised for them,
	// unless earlier ones cover them all.
	Awaiting int    `json:"awaiting"`
	Request  Serial `json:"request,omitzero"`
	// Spared counts the assets of an approved request that had returned.
	Spared int `json:"spared,omitempty"`
	// Kept names what is refused, denied or awaiting.
	Kept []Kept `json:"kept,omitempty"`
}

// Summary says in words what came of it, as in "3 deleted, 2 waiting for approval".
func (d Deletion) Summary() string {
	var parts []string
	for _, part := range []struct {
		count int
		fate  string
	}{
		{d.Deleted, "deleted"}, {d.Awaiting, "waiting for approval"}, {d.Denied, "kept for want of a permission"},
		{d.Refused, "kept for what they hold"}, {d.Spared, "spared, being back in the source"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.fate))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing deleted")
}

// Kept is an asset that a deletion left. What stays inside it for the same reason is not named
// again, and a list of them ends at a thousand.
type Kept struct {
	Key    Key    `json:"key"`
	Kind   Kind   `json:"kind"`
	Reason string `json:"reason"`
}

// Purged counts what retention removed for good.
type Purged struct {
	Assets  int `json:"assets"`
	Changes int `json:"changes"`
}
