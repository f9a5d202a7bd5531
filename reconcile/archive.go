package reconcile

import (
	"slices"
	"time"

	"github.com/stocktake/stocktake/catalog"
)

// An Archive gives what the heads of records leave out, for the few assets whose identity is in
// question. One that fails gives nothing, and keeps the error for its owner.
type Archive interface {
	// Load returns whole records, as far as they exist.
	Load(ids []catalog.ID) catalog.Loaded
	// Inside returns the heads of all records beneath one.
	Inside(id catalog.ID) []*catalog.Record
	// Drawn returns the assets of these records at which a link that a person drew ends.
	Drawn(records []catalog.ID) map[catalog.ID]bool
	// Turnovers returns what came and went in the system lately, oldest first.
	Turnovers() []Turnover
}

// eachRecord calls visit with each of the records that hold the assets, reading a page at a time.
func eachRecord(archive Archive, assets []catalog.ID, visit func(*catalog.Record)) {
	for page := range slices.Chunk(recordsOf(assets), pageRecords) {
		loaded := archive.Load(page)
		for _, id := range page {
			if rec := loaded[id]; rec != nil {
				visit(rec)
			}
		}
	}
}

func recordsOf(assets []catalog.ID) []catalog.ID {
	records := make([]catalog.ID, len(assets))
	for i, id := range assets {
		records[i] = id.Record()
	}
	slices.Sort(records)
	return slices.Compact(records)
}

// Curated reports, of each of the assets, whether people have written on it or drawn a link to it,
// or done so with anything inside it.
func Curated(archive Archive, assets ...catalog.ID) map[catalog.ID]bool {
	curated := map[catalog.ID]bool{}
	var containers []catalog.ID
	read := func(assets []catalog.ID) {
		drawn := archive.Drawn(recordsOf(assets))
		eachRecord(archive, assets, func(rec *catalog.Record) {
			curated[rec.ID] = len(rec.Notes) > 0 || drawn[rec.ID]
			for i := len(rec.Fields) - 1; i >= 0; i-- {
				if field := &rec.Fields[i]; len(field.Notes) > 0 || drawn[field.ID] || curated[field.ID] {
					curated[field.ID], curated[field.Parent] = true, true
				}
			}
			if rec.Kind.Container() {
				containers = append(containers, rec.ID)
			}
		})
	}
	read(assets)
	for _, container := range slices.Clone(containers) {
		if curated[container] {
			continue
		}
		var inside, unread []catalog.ID
		for _, head := range archive.Inside(container) {
			if _, known := curated[head.ID]; !known {
				unread = append(unread, head.ID)
			}
			inside = append(inside, head.ID)
		}
		read(unread)
		curated[container] = slices.ContainsFunc(inside, func(id catalog.ID) bool { return curated[id] })
	}
	return curated
}

// goneSince returns when an asset went from where the catalogue has it. One source that has looked
// well is enough, since another may be an old snapshot, or just not synced yet.
func goneSince(n *catalog.Node) (time.Time, bool) {
	if absence, absent := n.Absence(); absent {
		return absence.Since, true
	}
	for _, claim := range n.Claims {
		if a := claim.Absence; a != nil && a.Reason == catalog.ReasonGone && a.Holds&catalog.HoldFiltered == 0 {
			return a.Since, true
		}
	}
	return time.Time{}, false
}

// wentAlone reports whether a field has gone, and not merely with its parent, which went at the time given, if at all.
func wentAlone(field *catalog.Node, parentWent time.Time) bool {
	since, gone := goneSince(field)
	return gone && (parentWent.IsZero() || since.Before(parentWent))
}

// Gone reports whether an asset is no longer where the catalogue has it.
func Gone(n *catalog.Node) bool {
	_, gone := goneSince(n)
	return gone || n.Displaced != "" || n.Status == catalog.Deleted || n.Status == catalog.Referenced
}

// hadGone reports whether people have been told that the asset is gone, or the source has known it
// since before this run. An absence that no run has judged yet may be only a move between passes.
func hadGone(n *catalog.Node, source string) bool {
	if own := n.Claim(source); own != nil && own.Absence != nil && own.Absence.Judged && own.Absence.Reason == catalog.ReasonGone {
		return true
	}
	return n.Displaced != "" || n.Status == catalog.Deleted || !n.MissingSince().IsZero()
}

// SharedID reports whether a source has given two assets the same native id.
func SharedID(a, b *catalog.Node) bool {
	for _, claim := range a.Claims {
		if claim.NativeID != "" && hasID(b, claim.Issuer, claim.NativeID) {
			return true
		}
	}
	return false
}

func hasID(n *catalog.Node, issuer, id string) bool {
	return slices.ContainsFunc(n.Claims, func(c catalog.Claim) bool { return c.NativeID == id && c.Issuer == issuer })
}

// nativeID returns an id that a source has given the asset, with its issuer, or "".
func nativeID(n *catalog.Node) (issuer, id string) {
	for _, claim := range n.Claims {
		if claim.NativeID != "" {
			return claim.Issuer, claim.NativeID
		}
	}
	return "", ""
}
