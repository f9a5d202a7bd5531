package federation

import (
	"cmp"
	"context"
	"slices"

	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/reconcile/match"
)

// Flows says what each adaptor of a domain can do to each other one, once both are in standard
// mode. One change may still be withheld for what its row holds: see [record.Activity.Withheld].
func (h *Hub) Flows(ctx context.Context, domain string) (flows []record.Flow, err error) {
	err = h.readSetup(ctx, func(v *engine.View) error {
		b, err := h.openBooks(ctx, v, domain)
		if err != nil {
			return err
		}
		for _, from := range b.adaptorNames() {
			for _, to := range b.adaptorNames() {
				if from == to || b.adaptors[to].ReadOnly {
					continue
				}
				for _, op := range record.Ops() {
					flows = append(flows, b.flow(b.adaptors[from], b.adaptors[to], op))
				}
			}
		}
		return nil
	})
	return flows, err
}

func (b *books) flow(from, to *adaptor, op record.Op) record.Flow {
	shared := to.holding(from.fieldNames())
	f := record.Flow{Domain: b.domain, From: from.Name, To: to.Name, Op: op, Verdict: b.judge(from, to, op, shared)}
	if len(shared) == 0 && op != record.Delete {
		f.Reason = "the two hold no field in common"
	}
	if f.Flows && op == record.Create {
		obstacle := to.lacksToCreate(f.Fields)
		if !slices.ContainsFunc(f.Fields, b.isID) {
			obstacle = "none of the fields that may pass is an id, so a new row could not be told from a duplicate"
		}
		if obstacle != "" {
			f.Verdict = record.Verdict{Withheld: shared, Reason: obstacle}
		}
	}
	if !f.Flows {
		return f
	}
	f.Blocked = cmp.Or(from.blocked(), to.blocked())
	if !slices.ContainsFunc(shared, b.isID) {
		f.Only = "the two share no id, so it reaches only rows that a person or a third system has tied"
	}
	return f
}

func (b *books) isID(field string) bool {
	f, _ := b.key(field)
	return f.Type == match.ID
}

// blocked says why nothing passes from the adaptor or to it at present.
func (a *adaptor) blocked() string {
	switch {
	case a.Mode != record.Standard:
		return "the adaptor " + a.Name + " is in discovery"
	case !a.now.Discovered:
		return "the adaptor " + a.Name + " has not been scanned to the end"
	case a.Paused:
		return "the adaptor " + a.Name + " is paused"
	}
	return ""
}

// An adaptor keeps so many reasons for withholding, each with so many records.
const maxWithholdings, maxExamples = 50, 5

// noteWithheld counts a change that did not go where the rules let it. It builds new lists, since
// the stored progress that they are compared with shares the old ones.
func (in *intake) noteWithheld(to string, op record.Op, entity record.EntityID, reason string) {
	latest := record.Withholding{
		To: to, Op: op, Reason: reason, Count: 1, Last: in.tx.Now, Entities: []record.EntityID{entity},
	}
	all := make([]record.Withholding, 1, len(in.from.now.Withheld)+1)
	for _, old := range in.from.now.Withheld {
		if old.To != to || old.Op != op || old.Reason != reason {
			all = append(all, old)
			continue
		}
		latest.Count += old.Count
		for _, id := range old.Entities {
			if id != entity && len(latest.Entities) < maxExamples {
				latest.Entities = append(latest.Entities, id)
			}
		}
	}
	all[0] = latest
	in.from.now.Withheld = all[:min(len(all), maxWithholdings)]
}
