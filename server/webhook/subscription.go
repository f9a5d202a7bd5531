package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/harvesting"
	"github.com/stocktake/stocktake/internal/stitch"
	"github.com/stocktake/stocktake/internal/vault"
)

// Options configures [Hooks]. The zero value works.
type Options struct {
	// Dial, if set, makes every connection, as through a tunnel. Nothing is sent on one whose
	// remote address is link-local.
	Dial connector.DialFunc
	// HTTPClient makes the requests. The default follows no redirect, and connects to no link-local
	// address, which is where clouds keep their credentials.
	HTTPClient *http.Client
	// Interval is how often it looks for changes, and the first wait after a failure. The
	// default is a second.
	Interval time.Duration
}

// Hooks manages the subscriptions of a catalogue and delivers to them. It is safe for concurrent use.
type Hooks struct {
	vault   *vault.Vault
	core    *engine.Core
	options Options
	// client makes the requests, unless clientErr says why none can be made.
	client    *http.Client
	clientErr error
}

// New returns the hooks of a harvester's catalogue. Its keyring encrypts their addresses and secrets.
func New(h *harvest.Harvester, options Options) *Hooks {
	options.Interval = cmp.Or(options.Interval, time.Second)
	hooks := &Hooks{vault: harvesting.Of(h).Vault, core: (*engine.Core)(h.Catalog()), options: options}
	hooks.client, hooks.clientErr = newClient(options)
	return hooks
}

// A Filter selects the changes to send. The zero value sends all.
type Filter struct {
	Ops      []catalog.Op `json:"ops,omitempty"`
	Breaking bool         `json:"breaking,omitempty"`
	// Under is an asset, or anything in the system of a source that has not been synced yet.
	Under catalog.Key `json:"under,omitempty"`
}

func (f Filter) wants(c catalog.Change) bool {
	return (len(f.Ops) == 0 || slices.Contains(f.Ops, c.Op)) && (!f.Breaking || c.Breaking) && f.Under.Contains(c.Key)
}

// A Subscription is one receiver of the feed.
type Subscription struct {
	ID catalog.Serial `json:"id"`
	// Host is all that is shown of its URL, since the rest often is a secret.
	Host string `json:"host"`
	// Secret signs its requests. It is set only in the answer of Add.
	Secret string `json:"secret,omitempty"`
	Filter
	Created harvest.Stamp `json:"created"`

	// Cursor is the last change that it has been sent, or that its filter passed over.
	Cursor catalog.Serial `json:"cursor"`
	// Delivered is the checked cursor of the last change that it took.
	Delivered catalog.Serial `json:"delivered,omitzero"`
	// Failures counts the deliveries that have failed in a row; Error is the last one's.
	Failures int    `json:"failures"`
	Error    string `json:"error,omitempty"`
	// NotBefore is when the next delivery may start, after a failure or while one is under way.
	NotBefore time.Time `json:"not_before,omitzero"`
	// Last is the latest attempt to send it changes.
	Last Attempt `json:"last,omitzero"`
}

const (
	subscriptions = engine.Shelf[Subscription]("webhooks/")
	secretPrefix  = "whsec_"
	maxURL        = 4096
)

func urlLabel(id catalog.Serial) string    { return "webhook/" + id.String() + "/url" }
func secretLabel(id catalog.Serial) string { return "webhook/" + id.String() + "/secret" }

// Add subscribes a URL to the changes from now on. The answer holds the signing secret, which
// is never shown again.
func (h *Hooks) Add(ctx context.Context, address string, filter Filter) (s Subscription, err error) {
	err = h.core.Write(ctx, catalog.ManageAccess, func(tx *engine.Tx) error {
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || len(address) > maxURL {
			return catalog.InField("url", catalog.Errorf(catalog.ErrInvalid,
				"a webhook's address is an http or https URL of at most %d bytes", maxURL))
		}
		for _, op := range filter.Ops {
			if err := op.Check(); err != nil {
				return err
			}
		}
		if filter.Under, err = knownBranch(ctx, tx, filter.Under); err != nil {
			return catalog.InField("under", err)
		}
		s = Subscription{ID: tx.Next("webhooks"), Host: u.Scheme + "://" +
			u.Host, Filter: filter, Created: harvest.Stamp{At: tx.Now, By: tx.Actor}}
		if s.Cursor, err = tx.Cursor(ctx); err != nil {
			return err
		}
		key := make([]byte, 32)
		rand.Read(key)
		secret := secretPrefix + base64.StdEncoding.EncodeToString(key)
		tx.Audit("webhook.add", s.ID.String(), s.Host)
		err = cmp.Or(
			h.vault.Put(tx, urlLabel(s.ID), connector.Secret(address)),
			h.vault.Put(tx, secretLabel(s.ID), connector.Secret(secret)),
			subscriptions.Put(tx, s.ID.Sortable(), s),
		)
		s.Secret = secret
		return err
	})
	if err != nil {
		return Subscription{}, err
	}
	return s, nil
}

// knownBranch returns a key as the catalogue spells it, since a filter with any other would never
// send anything. Before a system's first sync only its name can be checked.
func knownBranch(ctx context.Context, tx *engine.Tx, key catalog.Key) (catalog.Key, error) {
	if len(key) == 0 {
		return key, nil
	}
	found, err := tx.LookupAny(ctx, key)
	if missing, ok := errors.AsType[*catalog.NotFoundError](err); ok && len(missing.Nearest) == 0 {
		if declared, err := stitch.Declared(ctx, tx, key[0]); declared || err != nil {
			return key, err
		}
	}
	return found.Key, err
}

// List returns the subscriptions, the oldest first.
func (h *Hooks) List(ctx context.Context) (all []Subscription, err error) {
	err = h.core.Read(ctx, catalog.ManageAccess, func(v *engine.View) error {
		all, err = subscriptions.All(ctx, v)
		return err
	})
	return all, err
}

// Remove ends a subscription.
func (h *Hooks) Remove(ctx context.Context, id catalog.Serial) error {
	return h.core.Write(ctx, catalog.ManageAccess, func(tx *engine.Tx) error {
		s, err := load(ctx, tx.View, id)
		if err != nil {
			return err
		}
		subscriptions.Remove(tx, id.Sortable())
		tx.Audit("webhook.remove", id.String(), s.Host)
		return cmp.Or(h.vault.Put(tx, urlLabel(id), ""), h.vault.Put(tx, secretLabel(id), ""))
	})
}
