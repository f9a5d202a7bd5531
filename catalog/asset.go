package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// An Asset is a system, database, table, column, job or the like, as callers read it.
type Asset struct {
	ID     ID     `json:"id"`
	Key    Key    `json:"key"`
	Name   string `json:"name"`
	Kind   Kind   `json:"kind"`
	Status Status `json:"status"`
	// Curation is what people wrote.
	Curation
	// Attributes is what sources say, and is read-only.
	Attributes Attributes `json:"attributes"`
	// CataloguedBy is the source that first brought it in, and Sources all that claim it.
	CataloguedBy string   `json:"catalogued_by,omitempty"`
	Sources      []string `json:"sources,omitempty"`
	// MissingSince and Held are set for an asset that has gone from its sources, even if the
	// policy [Report] keeps it present.
	MissingSince time.Time `json:"missing_since,omitzero"`
	Held         Holds     `json:"held,omitempty"`
}

// Asset returns the node as callers read it, given its key.
func (n *Node) Asset(key Key) Asset {
	a := Asset{
		ID: n.ID, Key: key, Kind: n.Kind, Status: n.Status,
		Curation: n.Curation(), Attributes: n.Attributes(), CataloguedBy: n.CataloguedBy,
	}
	a.Unknown = ""
	a.Name = cmp.Or(a.Attributes.Get(AttrDisplayName), n.SourceName())
	for _, claim := range n.Claims {
		a.Sources = append(a.Sources, claim.Source)
	}
	slices.Sort(a.Sources)
	if a.MissingSince = n.MissingSince(); !a.MissingSince.IsZero() {
		absence, _ := n.Absence()
		a.Held = absence.Holds
	}
	return a
}

// Get returns the asset at key, which may be a key that it had before a rename. It
// fails with a [*NotFoundError].
func (c *Catalog) Get(ctx context.Context, key Key) (asset Asset, err error) {
	err = c.engine().Read(ctx, ViewAssets, func(v *View) error {
		found, err := v.Lookup(ctx, key)
		if err == nil {
			asset = found.Asset(found.Key)
		}
		return err
	})
	return asset, err
}

// GetByID returns the asset with the given id, deleted or not.
func (c *Catalog) GetByID(ctx context.Context, id ID) (asset Asset, err error) {
	err = c.engine().Read(ctx, ViewAssets, func(v *View) error {
		found, err := v.Find(ctx, id)
		if err == nil {
			asset = found.Asset(found.Key)
		}
		return err
	})
	return asset, err
}
