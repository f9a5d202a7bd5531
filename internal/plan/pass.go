package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/scope"
)

// An Input is one reading of a source, or of a part of it.
type Input struct {
	// System is the first name of every key, and SystemName what to call it.
	System, SystemName string
	// Source makes the claims.
	Source string
	Run    model.Serial
	Now    time.Time

	Snapshot *snapshot.Snapshot
	// Container, unless empty, keeps the pass to one top-level container. Listing then
	// has all of them, so that one whose name is still there is not taken for renamed.
	Container string
	Listing   *snapshot.Snapshot
	// Closing keeps the pass to noticing which top-level containers have gone.
	Closing bool
	// Refresh is set if the run looks at one place only.
	Refresh bool

	// Newer names the sources whose last readings are newer than this one, and Others has the filters
	// of all other sources of the system.
	Newer  map[string]bool
	Others map[string]scope.Filter

	// Unfinished has the containers that a pass added and did not get to fill.
	Unfinished map[model.ID]bool

	Archive Archive
	// NewID gives out the ids of new records.
	NewID func() model.ID
}

// Labels returns the labels of the stored records that the pass may match although
// they lie elsewhere: a renamed container, or a report from another workspace.
func (p *Input) Labels() []string {
	var labels []string
	issuer := p.issuer(nil)
	var walk func(o *snapshot.Outline, top bool)
	walk = func(o *snapshot.Outline, top bool) {
		if o.NativeID != "" && (top || o.Roams) {
			labels = append(labels, index.NativeLabel(issuer, o.NativeID))
		}
		for child := range o.All() {
			walk(child, false)
		}
	}
	if container := p.Snapshot.Root().Child(p.Container); container != nil {
		walk(container, true)
	}
	return labels
}

// issuer names what gave out the native ids in a container, or with nil, those that
// hold across the server. Ids are reused, so they compare only under one issuer.
func (p *Input) issuer(container *snapshot.Outline) string {
	server := cmp.Or(p.Snapshot.Origin.Server, "source "+p.Source)
	if container == nil {
		return fingerprint(server)
	}
	return fingerprint(server, cmp.Or(container.NativeID, container.Name))
}

// overtakes reports whether a source with a newer reading has spoken of an asset.
func (p *Input) overtakes(n *store.Node) bool {
	return len(p.Newer) > 0 && slices.ContainsFunc(n.Claims, func(c store.Claim) bool { return p.Newer[c.Source] })
}

// Witness stands for a login on a server, without storing either on every claim.
func Witness(origin model.Origin) string { return fingerprint(origin.Login, origin.Server) }

func fingerprint(parts ...string) string { return strconv.FormatUint(hash(parts...), 36) }

func hash(parts ...string) uint64 { return xxh3.HashString(strings.Join(parts, "\x00")) }

// systemItem is what the pass says about the system itself.
func (p *Input) systemItem() model.Item {
	origin := p.Snapshot.Origin
	return model.Item{Kind: model.KindSystem, Attributes: model.Attributes{
		{Name: model.AttrDisplayName, Value: cmp.Or(origin.Name, p.SystemName)},
		{Name: "technology", Value: origin.Technology},
	}}
}

// Obscured reports whether something could have moved to a place in the snapshot
// and not be seen there.
func Obscured(snapshot *snapshot.Snapshot, within scope.Place) bool {
	for _, listing := range snapshot.Coverage().Listings() {
		if within.Contains(listing.Place) && listing.Trust != scope.Complete {
			return true
		}
	}
	return unread(snapshot, within)
}

// unread reports whether some container at or within a place could not be read.
func unread(snapshot *snapshot.Snapshot, within scope.Place) bool {
	for _, gap := range snapshot.Coverage().Gaps() {
		if !within.Contains(gap.Place) || gap.NativeID != "" {
			continue
		}
		// A table whose columns could not be read hides no other table.
		at, depth := snapshot.Root(), 0
		for ; depth < len(gap.Place) && at.Child(gap.Place[depth]) != nil; depth++ {
			at = at.Child(gap.Place[depth])
		}
		if at.Kind == "" || at.Kind.Container() {
			return true
		}
	}
	return false
}
