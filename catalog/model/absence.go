package model

import (
	"time"
)

// Shown returns the word to show people for an asset that has this status and has been missing
// since the time given, if any. That is the status, except that an asset which has gone and
// which the policy [Report] keeps present is "absent".
func (s Status) Shown(missingSince time.Time) string {
	if s == Present && !missingSince.IsZero() {
		return "absent"
	}
	return string(s)
}

// A Tombstone records a deletion.
type Tombstone struct {
	At time.Time `json:"at"`
	By Actor     `json:"by"`
	// Deletion is shared by everything that went in one act.
	Deletion Serial `json:"deletion"`
	Reason   string `json:"reason,omitempty"`

	Unknown Unknown `json:"unknown,omitempty" hidden:"true"`
}

// The reasons for an absence.
const (
	ReasonGone     = "not in the source"
	ReasonExcluded = "excluded"
	ReasonRemoved  = "source removed"
	// ReasonSuperseded is for an absence that is no sign of the asset's going.
	ReasonSuperseded = "another source has seen it since"
)

// An Absence records that a source covered the place of an asset and did not find it.
type Absence struct {
	Since  time.Time `json:"since"`
	Run    Serial    `json:"run,omitempty"`
	Reason string    `json:"reason"`
	Holds  Holds     `json:"holds,omitempty"`
	// Judged is set once a run has reached its end and weighed the absence.
	Judged bool `json:"judged,omitempty"`

	Unknown Unknown `json:"unknown,omitempty" hidden:"true"`
}
