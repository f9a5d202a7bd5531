package record

import (
	"time"

	"github.com/stocktake/stocktake/catalog"
)

// An Op is what happens to a row.
type Op string

// The operations.
const (
	Create Op = "create"
	Update Op = "update"
	Delete Op = "delete"
)

// Ops returns them all.
func Ops() []Op { return []Op{Create, Update, Delete} }

// An Event is a system's word that one of its rows changed. [Create] and [Update] both link a
// row that is new and change one that is known, so an event can safely be sent again.
type Event struct {
	Op     Op     `json:"op"`
	Row    string `json:"row"`
	Values Values `json:"values,omitempty"`
}

// A Route is what became of a change on its way to one other adaptor. It holds no value.
type Route struct {
	Entity EntityID  `json:"record"`
	From   RowLinkID `json:"from"`
	// To is the adaptor, and RowLink its row, if it has one.
	To      string    `json:"to"`
	RowLink RowLinkID `json:"link,omitempty"`
	Op      Op        `json:"op"`
	Verdict
}

// A Flow is what one adaptor can do to another, by the rules and by the fields that both hold.
type Flow struct {
	Domain string `json:"domain"`
	From   string `json:"from"`
	To     string `json:"to"`
	Op     Op     `json:"op"`
	Verdict
	// Blocked says why nothing of it flows at present, as while an adaptor is in discovery.
	Blocked string `json:"blocked,omitempty"`
	// Only says which rows it reaches, if the two adaptors have no id to tie them.
	Only string `json:"only,omitempty"`
}

// A Withholding counts the changes of an adaptor that were not routed for one reason, other than
// the rules. They are not sent later.
type Withholding struct {
	// To is the adaptor that they did not reach. It is empty if that is every one.
	To     string    `json:"to,omitempty"`
	Op     Op        `json:"op"`
	Reason string    `json:"reason"`
	Count  int       `json:"count"`
	Last   time.Time `json:"last"`
	// Entities are those of the last few, the latest first.
	Entities []EntityID `json:"records"`
}

// A Delivery is a change that waits in an adaptor's outbox.
type Delivery struct {
	ID      catalog.Serial `json:"id"`
	Adaptor string         `json:"adaptor"`
	Entity  EntityID       `json:"record"`
	From    RowLinkID      `json:"from"`
	To      RowLinkID      `json:"to,omitempty"`
	Op      Op             `json:"op"`
	Fields  []string       `json:"fields,omitempty"`
	Queued  time.Time      `json:"queued"`
	// Attempts counts the failures so far, and Error is the last.
	Attempts int       `json:"attempts,omitempty"`
	Error    string    `json:"error,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
}

// A Write is a delivery as the system that must apply it sees it. It may arrive more than once.
type Write struct {
	Delivery catalog.Serial `json:"delivery"`
	Op       Op             `json:"op"`
	// Row is empty for [Create].
	Row    string `json:"row,omitempty"`
	Values Values `json:"values,omitempty"`
	// Identity, for [Create], names the ids among the values. If a row has one of them already,
	// that is the row, and none is to be made.
	Identity []string `json:"identity,omitempty"`
	// Known, for the other operations, holds the key fields as they were last seen in the row. The
	// write is not for a row that has others, since a system may give a deleted row's id to a new one.
	Known Values `json:"known,omitempty"`
}

// A Receipt says that a [Write] was applied.
type Receipt struct {
	Delivery catalog.Serial `json:"delivery"`
	// Row is the id of the row that was made. Only [Create] needs it.
	Row string `json:"row,omitempty"`
	// Before and After are the row on either side of the write, for a system that alters what it
	// is given. What differs between them is then not taken for a change of the system's own.
	Before Values `json:"before,omitempty"`
	After  Values `json:"after,omitempty"`
}
