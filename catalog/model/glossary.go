package model

// A GlossaryTerm is an entry of the glossary. One that assets have and nobody has defined has only its name.
type GlossaryTerm struct {
	// Name is as it was first spelt. Letter case does not make another.
	Name       string `json:"name"`
	Definition string `json:"definition" required:"false"`
	// Synonyms are other words for it. A search for any of them finds the others, and writing one
	// on an asset gives the term.
	Synonyms []string `json:"synonyms,omitempty"`
	// Parent names the broader term, if there is one.
	Parent string   `json:"parent,omitempty"`
	Owners []string `json:"owners,omitempty"`
	// Count is how many assets have it. It is worked out for a listing, and never stored.
	Count int `json:"count" required:"false" readOnly:"true"`
}

// Version returns the version of the definition.
func (t GlossaryTerm) Version() Version {
	t.Count = 0
	return VersionOf(t)
}

// A Tag is a label that assets are filtered by. One that assets have and nobody has defined has only its name.
type Tag struct {
	// Name is as it was first spelt. Letter case does not make another.
	Name        string `json:"name"`
	Description string `json:"description" required:"false"`
	// Synonyms are other names that mean this tag, when a person writes one or a source has it.
	// Renaming and merging add the name that goes.
	Synonyms []string `json:"synonyms,omitempty"`
	// Match gives the tag to the assets that fit any of these patterns, whatever the letter case. One
	// without a dot, such as *email*, is for a name at any depth. One with dots is a source's pattern,
	// such as shop.hr or **.tmp_*: it starts below the system, and takes in all beneath a match.
	Match []string `json:"match,omitempty"`
	// Kinds, unless empty, limits Match to these kinds of asset.
	Kinds []Kind `json:"kinds,omitempty"`
	// Spread gives the tag to every column that is derived from one that has it.
	Spread bool `json:"spread" required:"false"`
	// Count is how many assets have it, inherited or not. It is worked out for a listing, and never stored.
	Count int `json:"count" required:"false" readOnly:"true"`
}

// Version returns the version of the definition.
func (t Tag) Version() Version {
	t.Count = 0
	return VersionOf(t)
}
