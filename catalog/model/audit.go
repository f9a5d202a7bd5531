package model

// An Audit says how well some assets are documented.
type Audit struct {
	// Coverage is that of them all.
	Coverage
	// Places has each system, and after it each schema, folder or the like that holds some of the assets.
	Places []Coverage `json:"places"`
	// Lacking has the assets that lack something required, and Unread those that nothing reads. Each is
	// in the order of a listing, and may be cut short; the counts never are.
	Lacking      []Lacking `json:"lacking"`
	LackingCount int       `json:"lacking_count"`
	Unread       []Key     `json:"unread"`
	UnreadCount  int       `json:"unread_count"`
	// UsageKnown counts the assets for which the source says how much they are used. Only those can be unread.
	UsageKnown int `json:"usage_known"`
}

// Coverage is how much of what is required the assets in one place have.
type Coverage struct {
	Key    Key     `json:"key,omitempty"`
	Assets int     `json:"assets"`
	Shares []Share `json:"shares"`
}

// A Share is how many assets have a field, written or inherited, of those that could.
type Share struct {
	Field string `json:"field"`
	Have  int    `json:"have"`
	Of    int    `json:"of"`
	// Percent is rounded down to a tenth, and is 100 where none could.
	Percent float64 `json:"percent"`
}

// Under returns the shares that are below a percentage.
func (c Coverage) Under(percent float64) (short []Share) {
	for _, share := range c.Shares {
		if 100*float64(share.Have) < percent*float64(share.Of) {
			short = append(short, share)
		}
	}
	return short
}

// Lacking is an asset, and the required fields that it lacks.
type Lacking struct {
	Key    Key      `json:"key"`
	Kind   Kind     `json:"kind"`
	Fields []string `json:"lacks"`
}
