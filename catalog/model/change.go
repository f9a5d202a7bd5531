package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// An Op is the kind of a [Line].
type Op string

// What runs report.
const (
	OpAdd     Op = "add"
	OpChange  Op = "change"
	OpRename  Op = "rename" // or move
	OpMissing Op = "missing"
	OpReturn  Op = "return"
	OpDelete  Op = "delete"
	OpLink    Op = "link"
	OpUnlink  Op = "unlink"
)

// What only people do.
const (
	OpAnnotate Op = "annotate"
	OpRestore  Op = "restore"
)

// Ops returns them all.
func Ops() []Op {
	return []Op{OpAdd, OpChange, OpRename, OpMissing, OpReturn, OpDelete, OpLink, OpUnlink, OpAnnotate, OpRestore}
}

// Check reports an error unless op is one of [Ops].
func (op Op) Check() error {
	if !slices.Contains(Ops(), op) {
		return Errorf(ErrInvalid, "unknown op %q: use one of %s", op, strings.Trim(fmt.Sprint(Ops()), "[]"))
	}
	return nil
}

// A Line is one thing that happened to an asset, or that a preview says would.
type Line struct {
	Op   Op   `json:"op"`
	Key  Key  `json:"key"` // as it was at the time; for a link, its From end
	Kind Kind `json:"kind,omitempty"`
	// Field names the attribute that changed, or the relation of a link.
	Field string `json:"field,omitempty"`
	// Old and New are values for a change and keys for a rename. For a link New is
	// the To end, and for an unlink Old is.
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Held says why an absent asset cannot be deleted.
	Held Holds `json:"held,omitempty"`
	// Breaking is set where a user of the asset may fail: a drop, a rename, a narrowed
	// type, or one of the restrictions below.
	Breaking bool `json:"breaking,omitempty"`
	// BreaksWriters is set if those who fail are the table's writers rather than its
	// readers. Reason then says which writes.
	BreaksWriters Restriction `json:"breaks_writers,omitempty"`
	// Beneath counts the assets inside this one that went, or came back, with it.
	Beneath int `json:"beneath,omitempty"`
	// Cause is the container that took this asset with it. Such lines are kept
	// in history and in the feed, while a run shows only their cause.
	Cause Key `json:"cause,omitempty"`
	// Impact lists what lies downstream of a breaking change, in previews and diffs.
	Impact []Key `json:"impact,omitempty"`

	// Asset is the asset at Key, and Other the To end of a link.
	Asset ID `json:"asset,omitzero"`
	Other ID `json:"other,omitzero"`
}

// A Change is a [Line] in the catalogue's history, committed with what it describes.
type Change struct {
	// Cursor orders the feed, with no gaps. See [Change.Checked] for the one to keep.
	Cursor Serial    `json:"cursor"`
	At     time.Time `json:"at"`
	Actor  Actor     `json:"actor"`
	Source string    `json:"source,omitempty"`
	Run    Serial    `json:"run,omitempty"`
	Line

	Unknown Unknown `json:"unknown,omitempty" hidden:"true"`
}
