package model

import (
	"time"
)

// An Activity is one line of the log of what was done to the catalogue as a whole: its
// sources, runs, deletions, settings and access. What happens to assets is a [Change].
type Activity struct {
	ID    Serial    `json:"id"`
	At    time.Time `json:"at"`
	Actor Actor     `json:"actor"`
	// Action is a noun and a verb, such as "source.change".
	Action  string `json:"action"`
	Subject string `json:"subject,omitempty"`
	// Detail may name a secret, but never holds one.
	Detail string `json:"detail,omitempty"`
}
