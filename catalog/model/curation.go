package model

// Limits on what people write.
const (
	MaxDescriptionBytes = 1 << 20
	MaxLabelBytes       = 500  // of a tag, an owner or a term
	MaxLabels           = 1000 // tags, owners, terms or values of a property on one asset
	MaxValueBytes       = 4096 // of one value of a property
)

// Limits on what people define.
const (
	MaxProperties = 1000
	MaxTags       = 10_000 // that have a definition
	MaxPatterns   = 500    // of one tag
)

// An Annotation is an edit to what people wrote about an asset.
type Annotation struct {
	// Description replaces the description unless it is nil; "" removes it.
	Description *string `json:"description,omitempty"`
	// Tags, Owners and Terms edit those lists.
	Tags   ListEdit `json:"tags,omitzero"`
	Owners ListEdit `json:"owners,omitzero"`
	Terms  ListEdit `json:"terms,omitzero"`
	// Properties replaces the values of those that it names. The zero [Value] removes one.
	Properties Properties `json:"properties,omitzero"`
	// StoppedTags edits that list. Stopping a tag removes it, and adding a tag ends its stop.
	StoppedTags ListEdit `json:"stopped_tags,omitzero"`
}

// A ListEdit changes a set of tags, owners or terms, in which letter case makes no difference.
type ListEdit struct {
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
	// Clear removes all that is not in Add.
	Clear bool `json:"clear,omitempty"`
}

// Version returns the version of what people wrote. An [Asset] has that of its curation, so no
// sync changes it.
func (c Curation) Version() Version {
	c.Unknown = ""
	return VersionOf(c)
}

// Curation is what people wrote about an asset. No sync ever changes it.
type Curation struct {
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Owners      []string `json:"owners"`
	Terms       []string `json:"terms"` // glossary terms
	// Properties is nil if there are none.
	Properties Properties `json:"properties"`
	// StoppedTags are those that the asset does not inherit, and so does not pass on.
	StoppedTags []string `json:"stopped_tags,omitempty"`

	Unknown Unknown `json:"unknown,omitempty" hidden:"true"`
}
