package model

// Settings are the choices that hold for a whole catalogue.
type Settings struct {
	// GoneDays is how long an asset must have been missing before a clear takes it.
	// It starts at 30; zero is allowed.
	GoneDays int `json:"gone_days"`
	// RetentionDays is how long tombstones and history are kept. It starts at zero,
	// which keeps them for ever. It does not apply to runs.
	RetentionDays int `json:"retention_days"`
	// Automap lets a name with no alias or dictionary match resolve to the only table
	// that fits it. It starts on.
	Automap bool `json:"automap"`
}

// Version returns the version of the settings.
func (s Settings) Version() Version { return VersionOf(s) }
