package pages_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

// A frozenStore can be made to fail every write at its very end, when all its checks have been made.
type frozenStore struct {
	catalog.Store
	frozen atomic.Bool
}

func (s *frozenStore) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	return s.Store.Update(ctx, func(w catalog.Writer) error {
		err := fn(w)
		if err == nil && s.frozen.Load() {
			return errors.New("the store is frozen")
		}
		return err
	})
}

// An offer is a link, or a button with all that its form would send.
type offer struct {
	to   string
	form url.Values
}

func attributesOf(node *html.Node) map[string]string {
	all := map[string]string{}
	for _, a := range node.Attr {
		all[a.Key] = a.Val
	}
	return all
}

// offersIn returns the links of a page, and its buttons that are not greyed.
func offersIn(t *testing.T, at, body string) (offers []offer) {
	page, err := html.Parse(strings.NewReader(body))
	require.NoError(t, err)
	for node := range page.Descendants() {
		has := attributesOf(node)
		if to, _, _ := strings.Cut(has["href"]+has["data-load"]+has["data-unfold"], "#"); to != "" && node.Data != "link" {
			offers = append(offers, offer{to: strings.TrimPrefix(to, "./")})
		}
		if node.Data == "form" && has["method"] == "post" {
			offers = append(offers, buttonsOf(node, cmp.Or(has["action"], at))...)
		}
	}
	return offers
}

func buttonsOf(form *html.Node, to string) (offers []offer) {
	values, actions := url.Values{}, []string{}
	for node := range form.Descendants() {
		has := attributesOf(node)
		_, disabled := has["disabled"]
		_, required := has["required"]
		_, checked := has["checked"]
		switch name := has["name"]; {
		case name == "" || disabled || has["type"] == "checkbox" && !checked:
		case name == "do":
			actions = append(actions, has["value"])
		case node.Data == "select":
			for option := range node.Descendants() {
				if value, given := attributesOf(option)["value"]; option.Data == "option" && !values.Has(name) {
					if !given && option.FirstChild != nil {
						value = option.FirstChild.Data
					}
					values.Set(name, value)
				}
			}
		case required:
			values.Add(name, cmp.Or(has["value"], "warehouse.dw.core.sales"))
		default:
			values.Add(name, has["value"])
		}
	}
	for _, action := range actions {
		sent := maps.Clone(values)
		sent.Set("do", action)
		offers = append(offers, offer{to, sent})
	}
	return offers
}

// kindOf is the same for the addresses of one page that differ only in the values of their parameters.
func kindOf(address string) string {
	page, query, _ := strings.Cut(address, "?")
	values, _ := url.ParseQuery(query)
	return page + " " + values.Get("tab") + " " + strings.Join(slices.Sorted(maps.Keys(values)), " ")
}

func TestNoRoleIsOfferedWhatWouldBeRefused(t *testing.T) {
	for name, sample := range map[string]bool{"empty": false, "full": true} {
		t.Run(name, func(t *testing.T) {
			store := &frozenStore{Store: memstore.New()}
			s := newSite(t, setup{store: store, sample: sample})
			clients, starts := map[string]*client{}, []string{""}
			for _, role := range []string{access.Sysadmin, access.MetadataManager, access.TechnicalCustodian, access.Steward, access.Reader} {
				clients[role] = s.signIn(s.tokenFor(role, access.Grant{Role: role}))
			}
			if sample {
				branch := access.Grant{Role: access.MetadataManager, Over: rig.Key("warehouse.dw.core")}
				clients["branch"] = s.signIn(s.tokenFor("branch", branch))
				clients["zoneless"] = s.signIn(s.tokenFor("zoneless", access.Grant{Role: access.Steward}))
				starts = append(starts, s.raiseRequests()...)
				s.giveZonesTo(access.Steward)
			}
			store.frozen.Store(true)
			for role, c := range clients {
				visited, pressed := c.tryEveryOffer(t, role, starts)
				t.Logf("%s: %d pages, %d buttons", role, visited, pressed)
				assert.Greater(t, visited, 3, role)
				if sample && role != access.Reader {
					assert.Greater(t, pressed, 10, role)
				}
			}
		})
	}
}

// raiseRequests has three roles ask for a deletion each, and returns the pages of the assets.
func (s *site) raiseRequests() (pages []string) {
	for role, key := range map[catalog.Actor]string{
		access.Sysadmin: "warehouse.dw.core.sales.amount", access.MetadataManager: "shop.main.products", access.Steward: "erp.FIN.AP.SUPPLIERS",
	} {
		_, err := s.Catalog.RequestDeletion(catalog.WithActor(s.t.Context(), role), rig.Key(key), "")
		require.NoError(s.t, err)
		pages = append(pages, "asset?key="+key, "asset?tab=provenance&key="+key, "asset?edit=yes&key="+key)
	}
	return pages
}

func (s *site) giveZonesTo(steward catalog.Actor) {
	hub := federation.New(s.Harvester, federation.Options{})
	zones, err := hub.Zones(s.t.Context())
	require.NoError(s.t, err)
	for _, zone := range zones {
		_, err := hub.PutZone(s.t.Context(), record.Zone{Name: zone.Name, Stewards: []catalog.Actor{steward}})
		require.NoError(s.t, err)
	}
}

// tryEveryOffer follows the links from some pages, up to a few of each kind, and presses every button on the way.
func (c *client) tryEveryOffer(t *testing.T, role string, starts []string) (visited, pressed int) {
	const ofAKind = 8
	from, kinds := map[string]string{}, map[string]int{}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		page := c.get(at)
		if visited++; page.status != http.StatusOK {
			assert.Empty(t, from[at], "%s is offered a link to %s, which answers %d", role, at, page.status)
			continue
		}
		for _, o := range offersIn(t, at, page.body) {
			if o.form != nil {
				pressed++
				answer := c.send(http.MethodPost, o.to, o.form.Encode())
				assert.NotEqual(t, http.StatusForbidden, answer.status, "%s is offered %q on %s", role, o.form.Get("do"), at)
			} else if kind := kindOf(o.to); from[o.to] == "" && kinds[kind] < ofAKind && !strings.Contains(o.to, "://") {
				from[o.to], queue = "./"+at, append(queue, o.to)
				kinds[kind]++
			}
		}
	}
	return visited, pressed
}
