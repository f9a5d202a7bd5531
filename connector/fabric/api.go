package fabric

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/cloud"
	"github.com/stocktake/stocktake/connector/internal/lists"
	"github.com/stocktake/stocktake/connector/internal/tenant"
)

// An entity is a workspace, a folder or an item. The admin calls say Name for DisplayName.
type entity struct {
	ID, DisplayName, Name, Description, Type, State string
	WorkspaceID, FolderID, ParentFolderID           string
	Tags                                            []struct{ DisplayName string }
	SensitivityLabel                                struct{ ID string }
	CreatorPrincipal                                *principal
}

func (e *entity) name() string       { return cmp.Or(e.DisplayName, e.Name) }
func (e *entity) kind() catalog.Kind { return tenant.KindOf(e.Type) }
func (e *entity) deleted() bool      { return e.State == "Deleted" || e.State == "Removing" }

// staging reports whether an item is one of those in which dataflows keep work in progress.
func (e *entity) staging() bool {
	name := e.name()
	return strings.HasPrefix(name, "StagingLakehouseForDataflows_") || strings.HasPrefix(name, "StagingWarehouseForDataflows_") ||
		name == "DataflowsStagingLakehouse" || name == "DataflowsStagingWarehouse"
}

func (e *entity) tags() catalog.Attribute {
	var names []string
	for _, tag := range e.Tags {
		names = append(names, tag.DisplayName)
	}
	return catalog.Attribute{Name: catalog.AttrTags, Value: lists.Set(names)}
}

type principal struct {
	ID, DisplayName string
	UserDetails     struct{ UserPrincipalName string }
}

func (p principal) String() string {
	return cmp.Or(p.UserDetails.UserPrincipalName, p.DisplayName, p.ID)
}

func escape(parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		b.WriteString("/" + url.PathEscape(part))
	}
	return b.String()
}

// list returns all of a list, which each call keeps under a key of its own. It serves the
// REST API and OneLake's, which page differently.
func list[T any](ctx context.Context, client *cloud.Client, request cloud.Request, key string) ([]T, error) {
	parameter := ""
	return cloud.All(ctx, func(ctx context.Context, token string) (items []T, next string, err error) {
		page := request
		if token != "" {
			page.Query = url.Values{parameter: {token}}
			maps.Copy(page.Query, request.Query)
		}
		var answer map[string]json.RawMessage
		if _, err := client.Do(ctx, page, &answer); err != nil {
			return nil, "", err
		}
		text := func(key string) (s string) {
			_ = json.Unmarshal(answer[key], &s) // absent on the last page
			return s
		}
		next, parameter = tenant.Continuation{Token: text("continuationToken"), URI: text("continuationUri")}.Next(), "continuationToken"
		if next == "" {
			next, parameter = text("next_page_token"), "page_token"
		}
		// OneLake's API is Unity Catalog's, in which a page need not have its list.
		if _, isPage := answer["next_page_token"]; isPage && (answer[key] == nil || string(answer[key]) == "null") {
			return nil, next, nil
		}
		if err := json.Unmarshal(answer[key], &items); err != nil || items == nil {
			return nil, "", fmt.Errorf("the answer to %s holds no list that can be read", request.Path)
		}
		return items, next, nil
	})
}
