package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/audit"
)

// AuditOptions adjusts [Catalog.Audit]. The zero value works.
type AuditOptions struct {
	// Require names what assets should have: description, owner, tag, term or a property. The default
	// is description and owner.
	Require []string
	// Kind and Filter, unless empty, keep only such assets. With no kind, the audit leaves out
	// routines, tests, and what only holds other things, such as schemas.
	Kind   Kind
	Filter Filter
	// Limit is the most assets to name in each list; zero means all.
	Limit int
}

// Audit says what share of the present assets at and under key have what is required, written or
// inherited, and which do not. With no key it takes the whole catalogue.
func (c *Catalog) Audit(ctx context.Context, key Key, options AuditOptions) (Audit, error) {
	return audit.Run(ctx, c.engine(), key, audit.Options(options))
}
