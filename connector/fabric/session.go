package fabric

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/cloud"
	"github.com/stocktake/stocktake/connector/internal/entra"
	"github.com/stocktake/stocktake/connector/internal/tenant"
	"github.com/stocktake/stocktake/scope"
)

type session struct {
	settings
	connector Connector
	config    connector.Config
	login     *entra.Login
	identity  entra.Identity
	directory *tenant.Directory
	// sqlTokens makes no calls but those for its tokens.
	api, oneLake, sqlTokens         *cloud.Client
	adminWorkspaces, adminItemCalls *cloud.Limiter

	// member holds the workspaces in which the login has a role, and wanted counts those to be read.
	member map[string]bool
	wanted int

	mu          sync.Mutex
	tenantItems map[string][]entity // by workspace; nil until they are needed
	tenantErr   error
}

var _ connector.Identifier = (*session)(nil)

// Open signs in.
func (c Connector) Open(ctx context.Context, config connector.Config) (connector.Session, error) {
	settings, err := readSettings(config)
	if err != nil {
		return nil, err
	}
	if needsSQL(config) && c.SQL == nil {
		return nil, errors.New("this program has no SQL driver for Fabric: set Connector.SQL, or bring neither views nor usage")
	}
	login, err := entra.New(config, entra.Host{Dial: c.Dial, HTTPClient: c.HTTPClient, Prompt: c.Prompt, Tokens: c.Tokens, RetryWait: c.RetryWait})
	if err != nil {
		return nil, err
	}
	s := &session{
		connector: c, config: config, settings: settings, login: login,
		adminWorkspaces: cloud.NewLimiter(200, time.Hour), adminItemCalls: cloud.NewLimiter(200, time.Hour),
	}
	s.directory = &tenant.Directory{Load: func(ctx context.Context, id string) error { _, err := s.items(ctx, id); return err }}
	client := func(setting, root, resource, secret string) *cloud.Client {
		address := strings.TrimSuffix(strings.TrimSuffix(config.Settings[setting], "/"), root) + root
		client, bad := login.Client(entra.Service{Address: address, Resource: resource, Secret: secret})
		if bad != nil {
			err = fmt.Errorf("%s: %w", setting, bad)
		}
		return client
	}
	s.api = client("endpoint", "/v1", config.Settings["resource"], "token")
	s.oneLake = client("onelake", "/delta", "https://storage.azure.com", "onelake_token")
	s.sqlTokens = client("endpoint", "/v1", "https://database.windows.net", "sql_token")
	if err == nil {
		s.identity, err = login.Identify(ctx, s.api)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *session) Close() error { return s.login.Close() }

// Origin keeps letter case, as warehouses do by default.
func (s *session) Origin() catalog.Origin {
	return catalog.Origin{
		Technology: "fabric", Login: s.identity.Principal, Server: s.identity.Tenant, Name: s.config.Settings["name"],
		Addresses: []catalog.Connection{tenant.Address(s.identity.Tenant)},
	}
}

// Identify adds to what the token says where the login is more than a viewer.
func (s *session) Identify(ctx context.Context) ([]connector.Fact, error) {
	writable, err := list[entity](ctx, s.api, cloud.Request{Path: "/workspaces", Query: url.Values{"roles": {"Admin,Member,Contributor"}}}, "value")
	if err != nil {
		return nil, explain(err, settingMember)
	}
	return append(s.identity.Facts(), connector.Fact{Name: "workspaces as more than Viewer", Got: strconv.Itoa(len(writable))}), nil
}

func explain(err error, setting string) error {
	if entra.Refused(err) {
		return fmt.Errorf("%w: turn on %s for the login", err, setting)
	}
	return err
}

func (s *session) Containers(ctx context.Context, into *catalog.Snapshot) error {
	// This list shrinks without an error when a role is taken away.
	listed, err := list[entity](ctx, s.api, cloud.Request{Path: "/workspaces"}, "value")
	if err != nil {
		return explain(err, settingMember)
	}
	s.member = map[string]bool{}
	for _, w := range listed {
		s.member[strings.ToLower(w.ID)] = true
	}
	trust := scope.Visible
	if s.admin {
		trust = scope.Complete
		if listed, err = list[entity](ctx, s.api, cloud.Request{Path: "/admin/workspaces", Limit: s.adminWorkspaces}, "workspaces"); err != nil {
			return explain(err, settingAdmin)
		}
	}
	var all []tenant.Workspace
	for _, w := range listed {
		if w.deleted() {
			continue
		}
		attributes := catalog.Attributes{w.tags()}
		if !s.admin || w.Description != "" { // the admin list need not have it
			attributes = append(attributes, catalog.Attribute{Name: catalog.AttrDescription, Value: w.Description})
		}
		all = append(all, tenant.Workspace{ID: w.ID, Name: w.name(), Personal: w.Type == "Personal", Attributes: attributes})
	}
	wanted, err := s.directory.AddWorkspaces(into, s.config, all, trust)
	s.wanted, s.tenantItems, s.tenantErr = len(wanted), nil, nil
	return err
}

// items lists the items of a workspace, and tells the directory of them.
func (s *session) items(ctx context.Context, workspaceID string) (items []entity, err error) {
	if s.admin {
		items, err = s.itemsAsAdmin(ctx, workspaceID)
	} else {
		items, err = list[entity](ctx, s.api, cloud.Request{Path: escape("workspaces", workspaceID, "items")}, "value")
	}
	if err != nil {
		return nil, err
	}
	listed := make([]tenant.Listed, len(items))
	for i, item := range items {
		if item.ID == "" {
			return nil, errors.New("the service listed an item without an id")
		}
		// A SQL endpoint has the name, and so the place, of the store that it serves.
		hasTables := item.kind() == tenant.KindDataflow && s.config.Brings(bringDefinitions)
		listed[i] = tenant.Listed{ID: item.ID, Name: item.name(), Kind: item.kind(), HasTables: hasTables}
	}
	s.directory.Learn(workspaceID, listed, nil)
	return items, nil
}

// itemsAsAdmin has 200 calls an hour, so it asks for the whole tenant at once unless only a
// few workspaces are wanted.
func (s *session) itemsAsAdmin(ctx context.Context, workspaceID string) ([]entity, error) {
	const few = 10
	request := cloud.Request{Path: "/admin/items", Limit: s.adminItemCalls}
	if s.wanted <= few {
		request.Query = url.Values{"workspaceId": {workspaceID}}
		return list[entity](ctx, s.api, request, "itemEntities")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tenantItems == nil {
		all, err := list[entity](ctx, s.api, request, "itemEntities")
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		s.tenantItems, s.tenantErr = map[string][]entity{}, err
		for _, item := range all {
			id := strings.ToLower(item.WorkspaceID)
			s.tenantItems[id] = append(s.tenantItems[id], item)
		}
	}
	return s.tenantItems[workspaceID], s.tenantErr
}
