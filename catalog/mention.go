package catalog

import (
	"cmp"
	"slices"
)

// A Mention is a stored [Reference]: what its claimant wrote, and apart from that
// what it resolves to today. Callers read it as one [Link] for the tables and one
// for each pair of columns.
type Mention struct {
	ID Serial `json:"id"`
	// Owner is the record whose item made the reference. It is zero for a link
	// that a person drew.
	Owner ID `json:"owner"`
	// Claimant is the code of a source, or the actor who drew the link.
	Claimant  string    `json:"claimant"`
	Reference Reference `json:"reference"`
	// Query is kept if the reference's columns were derived from it with the help of the
	// catalogue, as those of SELECT * are, so that they can follow the tables that it reads.
	Query Query `json:"query,omitzero"`

	From End `json:"from"`
	To   End `json:"to"`
	// Relation is empty while the link waits for a person to choose one.
	Relation Relation `json:"relation,omitempty"`
	// Pairs holds those of the reference's columns that exist.
	Pairs []Pair `json:"pairs,omitempty"`
	// Retired is set while the owner is missing or deleted.
	Retired bool `json:"retired,omitempty"`

	Unknown Unknown `json:"unknown,omitempty"`
}

// An End is a resolved [Name].
type End struct {
	Asset ID  `json:"asset"`
	How   How `json:"how"`
}

// A Pair is a resolved [ColumnPair]. To is zero if From only filters or joins.
type Pair struct {
	From ID `json:"from"`
	To   ID `json:"to"`
}

// LabelCalling marks every mention that goes through a connection.
const LabelCalling = "calling"

// NameLabel marks the mentions of any table with this name.
func NameLabel(name string) string { return "name:" + Fold(name) }

// AliasLabel marks the mentions that go through the connection with this alias.
func AliasLabel(alias string) string { return "alias:" + Fold(alias) }

// LabelWaiting marks the mentions that have no relation yet.
const LabelWaiting = "waiting"

// Labels returns the sorted set of labels under which a store must find m.
func (m *Mention) Labels() []string {
	var labels []string
	for _, name := range []Name{m.Reference.From, m.Reference.To} {
		if name.IsZero() {
			continue
		}
		labels = append(labels, NameLabel(name.Last()))
		if !name.Connection.IsZero() {
			labels = append(labels, LabelCalling, AliasLabel(name.Connection.String()))
		}
	}
	if m.Relation == "" {
		labels = append(labels, LabelWaiting)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// how returns the less sure of the means by which the two ends were resolved.
func (m *Mention) how() How {
	if m.From.How != m.To.How && m.From.How.doubt() > m.To.How.doubt() {
		return m.From.How
	}
	return m.To.How
}

func (h How) doubt() int {
	return slices.Index([]How{Native, Manual, ByAlias, Dictionary, Automap, Unresolved}, h)
}

// alias returns the connection that the mention goes through, or "".
func (m *Mention) alias() string {
	if m.From.How == Native && m.To.How == Native {
		return ""
	}
	return cmp.Or(m.Reference.From.Connection.String(), m.Reference.To.Connection.String())
}
