package rest

import (
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/connector"
)

func newDocument(baseURL, version string) *huma.OpenAPI {
	registry := huma.NewMapRegistry("#/components/schemas/", schemaName)
	alias[catalog.Attributes, map[string]string](registry)
	alias[catalog.Holds, []string](registry)
	alias[catalog.Op, opSchema](registry)
	alias[catalog.Permission, permissionSchema](registry)
	alias[catalog.Policy, policySchema](registry)
	alias[catalog.Properties, propertiesSchema](registry)
	alias[catalog.Status, statusSchema](registry)
	alias[connector.Secret, secretSchema](registry)
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title: "Stocktake", Version: version,
			Description: "A data catalogue that never claims more than it saw. A key is written system.database.schema.table.column, " +
				`with a name that holds anything but letters, digits, _, - or $ in double quotes, and travels in the query or the body.`,
		},
		Servers:  []*huma.Server{{URL: baseURL}},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas: registry,
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"token":     {Type: "http", Scheme: "bearer", Description: "A user's token."},
				"intakeKey": {Type: "http", Scheme: "bearer", Description: "The intake key of an OpenLineage source."},
			},
		},
	}
}

func alias[T, Schema any](registry huma.Registry) {
	registry.RegisterTypeAlias(reflect.TypeFor[T](), reflect.TypeFor[Schema]())
}

func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if item, paged := strings.CutPrefix(name, "Page"); paged {
		name = item + "Page"
	}
	// Names must be unique, and a job has runs as a source does.
	if strings.Contains(t.PkgPath()+t.Name(), "lineage/openlineage") {
		name = "OpenLineage" + name
	}
	if t == reflect.TypeFor[catalog.Field]() { // a federated record has fields too
		name = "AssetField"
	}
	return strings.NewReplacer("ErrorModel", "Problem", "ErrorDetail", "ProblemDetail").Replace(name)
}

// SchemaOf returns the schema of T, and adds what it refers to to the document.
func SchemaOf[T any](a *API) *huma.Schema {
	return a.Document().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// ProblemResponse describes the answer to any request that fails.
func (a *API) ProblemResponse() *huma.Response {
	return &huma.Response{
		Description: "What went wrong, and the way out.",
		Content:     map[string]*huma.MediaType{problemType: {Schema: SchemaOf[huma.ErrorModel](a)}},
	}
}

func binary() *huma.MediaType {
	return &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
}

type (
	opSchema         string
	permissionSchema string
	policySchema     string
	propertiesSchema string
	statusSchema     string
	secretSchema     string
)

func (opSchema) Schema(huma.Registry) *huma.Schema { return oneOf(model.Ops()...) }

func (permissionSchema) Schema(huma.Registry) *huma.Schema { return oneOf(catalog.Permissions()...) }

func (policySchema) Schema(huma.Registry) *huma.Schema {
	return oneOf(catalog.Report, catalog.Mark, catalog.Delete)
}

func (propertiesSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeObject, AdditionalProperties: true,
		Description: "By name: a string, a number, a boolean or an array of those. A date is a string such as 2027-01-31. " +
			"In an edit, null removes the value.",
	}
}

func (statusSchema) Schema(huma.Registry) *huma.Schema {
	return oneOf(catalog.Present, catalog.Missing, catalog.Referenced, catalog.Deleted)
}

func (secretSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "password", WriteOnly: true}
}

func oneOf[T ~string](values ...T) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}
