package webhook

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

// An Attempt is one request to a receiver, and how it ended.
type Attempt struct {
	At time.Time `json:"at"`
	// Changes is how many it held.
	Changes int `json:"changes"`
	// Error is empty if the receiver took it.
	Error string `json:"error,omitempty"`
}

func (p *parcel) attempt(at time.Time, failure error) Attempt {
	a := Attempt{At: at, Changes: len(p.Changes)}
	if failure != nil {
		a.Error = failure.Error()
	}
	return a
}

// Test sends a subscription a signed [Delivery] with no changes, at once. A receiver that does not
// take it is no error: the attempt says so. The subscription is left as it was.
func (h *Hooks) Test(ctx context.Context, id catalog.Serial) (Attempt, error) {
	p := &parcel{id: "msg_test_" + rand.Text(), Delivery: Delivery{Changes: []catalog.Change{}, Test: true}}
	err := h.core.Read(ctx, catalog.ManageAccess, func(v *engine.View) (err error) {
		if p.subscription, err = load(ctx, v, id); err != nil {
			return err
		}
		return h.address(ctx, v, p)
	})
	if err != nil {
		return Attempt{}, err
	}
	if h.clientErr != nil {
		return Attempt{}, h.clientErr
	}
	p.Previous = p.subscription.Delivered
	failure := p.locked
	if failure == nil {
		defer h.client.CloseIdleConnections()
		failure = h.post(ctx, p)
	}
	return p.attempt(h.core.Now(), failure), nil
}

func load(ctx context.Context, v *engine.View, id catalog.Serial) (Subscription, error) {
	s, found, err := subscriptions.Get(ctx, v, id.Sortable())
	if err == nil && !found {
		err = catalog.Errorf(catalog.ErrNotFound, "there is no webhook %s", id)
	}
	return s, err
}
