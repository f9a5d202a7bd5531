package catalog

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Record is the unit of storage: one asset with its columns and nested fields,
// which are assets too but are far cheaper to keep together than in a row each.
// It is for stores and the engine; callers read an [Asset] instead.
type Record struct {
	Node
	// Fields holds columns and nested fields in the source's order, each after
	// its parent. It is nil in a record that was read without them.
	Fields []Node `json:"fields,omitempty"`
	// FieldCount is how many field ids have been given out.
	FieldCount int `json:"field_count,omitempty"`
}

// A Node is one asset as it is stored. It holds a parent and a name rather than a
// key, so renaming a schema writes one record. Callers read an [Asset] instead.
type Node struct {
	ID     ID     `json:"id"`
	Parent ID     `json:"parent"`
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Status Status `json:"status"`
	// CataloguedBy is the source that first brought it in.
	CataloguedBy string `json:"catalogued_by,omitempty"`
	// Claims has one claim a source, the most recently changed first.
	Claims []Claim `json:"claims,omitempty"`
	// Notes holds what people wrote: here, and on placeholders that resolve here.
	Notes []Note `json:"notes,omitempty"`
	// Former lists where it used to be, so that old keys resolve.
	Former []Location `json:"former,omitempty"`
	// Displaced is the name that it had when another asset took that name. Name is then a made-up one.
	Displaced string `json:"displaced,omitempty"`
	// Tombstone is set while the status is [Deleted].
	Tombstone *Tombstone `json:"tombstone,omitempty"`

	Unknown Unknown `json:"unknown,omitempty"`
}

// A Location is a name under a parent.
type Location struct {
	Parent ID     `json:"parent"`
	Name   string `json:"name"`

	Unknown Unknown `json:"unknown,omitempty"`
}

// Is reports whether both have the same parent and name.
func (l Location) Is(other Location) bool { return l.Parent == other.Parent && l.Name == other.Name }

// A Tombstone records a deletion.
type Tombstone struct {
	At time.Time `json:"at"`
	By Actor     `json:"by"`
	// Deletion is shared by everything that went in one act.
	Deletion Serial `json:"deletion"`
	Reason   string `json:"reason,omitempty"`

	Unknown Unknown `json:"unknown,omitempty" hidden:"true"`
}

// A Claim is what one source says about an asset. Only that source changes it.
type Claim struct {
	Source     string     `json:"source"`
	Attributes Attributes `json:"attributes,omitempty"`
	// NativeID is the source's own id, which means something only within Issuer.
	NativeID string `json:"native_id,omitempty"`
	Issuer   string `json:"issuer,omitempty"`
	// Roams is set if the native id follows the asset anywhere in its system.
	Roams bool `json:"roams,omitempty"`
	// Witness stands for the login and server that last spoke about the asset.
	Witness string `json:"witness,omitempty"`
	// Run last changed the claim. Runs that merely saw the asset write nothing.
	Run Serial `json:"run,omitempty"`
	// Digest sums up the item that the claim was made from, fields and links included.
	Digest uint64 `json:"digest,omitempty,string"`
	// AbsentFields is set if this source misses fields that are not deleted yet.
	AbsentFields bool `json:"absent_fields,omitempty"`
	// Absence is set if the source looked and did not find the asset.
	Absence *Absence `json:"absence,omitempty"`

	Unknown Unknown `json:"unknown,omitempty"`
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

// Claim returns the claim of a source, or nil.
func (n *Node) Claim(source string) *Claim {
	for i := range n.Claims {
		if n.Claims[i].Source == source {
			return &n.Claims[i]
		}
	}
	return nil
}

// Absence sums up the claims of an asset that every claimant finds absent: the
// latest absence, with the holds of all. It reports false for any other asset.
func (n *Node) Absence() (Absence, bool) {
	var latest Absence
	holds, judged := Holds(0), true
	for _, claim := range n.Claims {
		if claim.Absence == nil {
			return Absence{}, false
		}
		if !claim.Absence.Since.Before(latest.Since) {
			latest = *claim.Absence
		}
		holds, judged = holds|claim.Absence.Holds, judged && claim.Absence.Judged
	}
	latest.Holds, latest.Judged = holds, judged
	return latest, len(n.Claims) > 0
}

// Attributes merges what the sources say. A source that still sees the asset wins
// over one that does not, and then the one that changed its word last.
func (n *Node) Attributes() Attributes {
	if len(n.Claims) == 1 {
		return n.Claims[0].Attributes
	}
	var merged Attributes
	for _, absent := range []bool{true, false} {
		for _, claim := range slices.Backward(n.Claims) {
			if (claim.Absence != nil) == absent {
				merged = merged.With(claim.Attributes)
			}
		}
	}
	return merged
}

// maxFormer bounds the old keys of an asset that is renamed over and over.
const maxFormer = 32

// MoveTo renames or moves the asset, and remembers where it was.
func (n *Node) MoveTo(to Location) {
	from := Location{Parent: n.Parent, Name: n.SourceName()}
	n.Former = slices.DeleteFunc(n.Former, func(l Location) bool { return l.Is(from) || l.Is(to) })
	if !from.Is(to) {
		n.Former = append(n.Former[max(0, len(n.Former)-maxFormer+1):], from)
	}
	n.Parent, n.Name, n.Displaced = to.Parent, to.Name, ""
}

// SourceName returns the name under which a source last showed the asset.
func (n *Node) SourceName() string { return cmp.Or(n.Displaced, n.Name) }

// Displace frees the asset's name for another, and gives it one of its own, such as orders$gone12,
// by which it can still be found.
func (n *Node) Displace() {
	name, number := n.SourceName(), n.ID.Ordinal()
	if n.ID != n.ID.Record() {
		number = int64(n.ID - n.ID.Record())
	}
	suffix := "$gone" + strconv.FormatInt(number, 10)
	stem := strings.ToValidUTF8(name[:min(len(name), MaxNameBytes-len(suffix))], "")
	n.MoveTo(Location{Parent: n.Parent, Name: stem + suffix})
	n.Displaced = name
}

// Subtree returns the node with the given id and those inside it, parents first.
func (r *Record) Subtree(id ID) (nodes []*Node) {
	inside := map[ID]bool{id: true}
	for node := range r.Nodes() {
		if inside[node.ID] || inside[node.Parent] {
			inside[node.ID], nodes = true, append(nodes, node)
		}
	}
	return nodes
}

// Clone returns a copy that shares nothing with r.
func (r *Record) Clone() *Record {
	twin, _ := UnpackRecord(r.Pack()) // Pack made it
	return twin
}

// Nodes yields the record's own node and then its fields.
func (r *Record) Nodes() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if !yield(&r.Node) {
			return
		}
		for i := range r.Fields {
			if !yield(&r.Fields[i]) {
				return
			}
		}
	}
}

// Find returns the node with the given id, or nil.
func (r *Record) Find(id ID) *Node {
	// Fields mostly stand in the order in which they were numbered.
	if i := int(id - r.ID - 1); i >= 0 && i < len(r.Fields) && r.Fields[i].ID == id {
		return &r.Fields[i]
	}
	for node := range r.Nodes() {
		if node.ID == id {
			return node
		}
	}
	return nil
}

// KeyOf returns the key of one of the record's nodes, given the record's own key.
func (r *Record) KeyOf(node *Node, own Key) Key {
	if node.ID == r.ID {
		return own
	}
	return r.KeyOf(r.Find(node.Parent), own).Child(node.Name)
}

// NewFieldID gives out the next field id.
func (r *Record) NewFieldID() ID {
	r.FieldCount++
	return r.ID + ID(r.FieldCount)
}
