package record

import (
	"strings"
	"time"

	"github.com/stocktake/stocktake/catalog"
)

// An EntityID is the UUID of an entity. After a merge, the id that was given up leads to the one kept.
type EntityID string

// An Entity is one real thing, such as a customer, with the rows that describe it. The
// commands, pages and JSON call it a record.
type Entity struct {
	ID     EntityID  `json:"id"`
	Domain string    `json:"domain"`
	Links  []RowLink `json:"links"`
	// Former lists the ids that were merged into it.
	Former []EntityID `json:"former,omitempty"`
}

// A RowLinkID names a row of a system without revealing its id there, so it is safe in a URL or a log.
type RowLinkID string

// Adaptor returns the name of the link's adaptor.
func (id RowLinkID) Adaptor() string {
	name, _, _ := strings.Cut(string(id), ".")
	return name
}

// A RowLink ties an entity to one row of one system.
type RowLink struct {
	ID      RowLinkID `json:"id"`
	Entity  EntityID  `json:"record"`
	Adaptor string    `json:"adaptor"`
	Zone    string    `json:"zone"`
	// Row is the row's id in its system.
	Row string `json:"row"`
	// Asset is the table that holds the row, if the catalogue has it.
	Asset catalog.Key `json:"asset,omitempty"`
	// Keys holds the row's key fields.
	Keys Values `json:"keys"`
	// Group is the same for the links of a record that a shared id or a person joined. Changes
	// are routed only within a group.
	Group int `json:"group"`
	// Why is zero for a record's only link.
	Why     Reason    `json:"why,omitzero"`
	Changed time.Time `json:"changed"`
}

// A Reason says why rows are linked, or might be. It holds none of their values.
type Reason struct {
	// Basis is "rule", "person" or "score".
	Basis string `json:"basis"`
	// With is the link that this one is most firmly tied to.
	With        RowLinkID `json:"with,omitempty"`
	Probability float64   `json:"probability,omitempty"`
	// Text is the reason in plain words. For a score, it says how the two rows compare.
	Text string `json:"text"`
	// Weights is the working of a score, in which all the rows of the records have a part.
	Weights string `json:"weights,omitempty"`
}

// A Decision is a person's word that two rows describe one entity, or that they do not.
type Decision struct {
	// ID orders the list.
	ID     string  `json:"id"`
	Domain string  `json:"domain"`
	A      RowLink `json:"a"`
	B      RowLink `json:"b"`
	Same   bool    `json:"same"`
}

// Version returns the version of what was decided about the two rows.
func (d Decision) Version() catalog.Version { return catalog.VersionOf(d.Same) }

// A Review asks a person whether two rows describe one entity.
type Review struct {
	// ID orders the queue.
	ID     string  `json:"id"`
	Domain string  `json:"domain"`
	A      RowLink `json:"a"`
	B      RowLink `json:"b"`
	Why    Reason  `json:"why"`
}

// An Assembly is a record's fields as its systems have them now.
type Assembly struct {
	ID     EntityID `json:"id"`
	Domain string   `json:"domain"`
	Fields []Taken  `json:"fields"`
	// Gaps says, by adaptor, why a system gave only its stored key fields.
	Gaps map[string]string `json:"gaps,omitempty"`
}

// Taken is a value, and the link that it was taken from.
type Taken struct {
	Field string    `json:"field"`
	Value string    `json:"value"`
	From  RowLinkID `json:"from"`
}
