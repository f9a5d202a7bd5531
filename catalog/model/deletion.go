package model

import (
	"time"
)

// A Request asks for approval to delete assets of a governed kind. One deletion raises at
// most one, however much it covers.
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
