package fabric

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/scan"
	"github.com/stocktake/stocktake/connector/internal/tenant"
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

// INFORMATION_SCHEMA.VIEWS cuts a definition off at 4,000 characters; sys.sql_modules does not.
const (
	objectsQuery = `
SELECT s.name, o.name, o.type, m.definition
FROM sys.objects o
JOIN sys.schemas s ON s.schema_id = o.schema_id
LEFT JOIN sys.sql_modules m ON m.object_id = o.object_id
WHERE o.type IN ('U', 'V') AND s.name NOT IN ('sys', 'INFORMATION_SCHEMA', 'queryinsights')`
	columnsQuery = `
SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, DATA_TYPE, IS_NULLABLE, CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION, NUMERIC_SCALE
FROM INFORMATION_SCHEMA.COLUMNS
ORDER BY TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION`
)

// endpoint asks where the store's SQL endpoint is.
func (s store) endpoint(ctx context.Context) (Endpoint, error) {
	collection := map[string]string{"Lakehouse": "lakehouses", "Warehouse": "warehouses", "MirroredDatabase": "mirroredDatabases"}
	var answer struct {
		Properties struct {
			ConnectionString      string
			SQLEndpointProperties struct{ ConnectionString string }
		}
	}
	if _, err := s.api.Do(ctx, s.request(collection[s.entity.Type], s.entity.ID), &answer); err != nil {
		return Endpoint{}, err
	}
	host := answer.Properties.ConnectionString + answer.Properties.SQLEndpointProperties.ConnectionString
	switch {
	case host == "":
		return Endpoint{}, errors.New("its SQL endpoint is not ready yet")
	case tenant.WorkspaceOfHost(host) == "":
		return Endpoint{}, fmt.Errorf("its SQL endpoint is at %q, which is not Fabric's, so no token was sent there", host)
	}
	return Endpoint{Host: host, Database: s.entity.name(), Dial: s.connector.Dial, Token: func(ctx context.Context) (string, error) {
		token, err := s.sqlTokens.Token(ctx)
		if err != nil {
			return "", err
		}
		return token.AccessToken, nil
	}}, nil
}

// overSQL calls read with the store's SQL endpoint.
func (s store) overSQL(ctx context.Context, read func(*sql.DB) error) error {
	endpoint, err := s.endpoint(ctx)
	if err != nil {
		return err
	}
	db, err := s.connector.SQL(ctx, endpoint)
	if err != nil {
		return s.sqlTokens.Scrub(err)
	}
	defer db.Close()
	return s.sqlTokens.Scrub(read(db))
}

// readObjects adds the views of a store and, if asked, its tables.
func (s store) readObjects(ctx context.Context, db *sql.DB, withTables bool) error {
	objects, err := s.objects(ctx, db)
	if err == nil {
		err = addColumns(ctx, db, objects)
	}
	if err != nil {
		return err
	}
	for name, item := range objects {
		if withTables || item.Kind == catalog.KindView {
			s.addSchema(name.schema)
			s.addCounted(*item)
		}
	}
	return nil
}

type objectName struct{ schema, name string }

func (s store) objects(ctx context.Context, db *sql.DB) (map[objectName]*catalog.Item, error) {
	var (
		name       objectName
		kind       string
		definition sql.NullString
	)
	objects := map[objectName]*catalog.Item{}
	return objects, scan.Each(ctx, db, objectsQuery, nil, []any{&name.schema, &name.name, &kind, &definition}, func() {
		item := &catalog.Item{Place: s.place.Child(name.schema).Child(name.name), Kind: catalog.KindTable}
		if objects[name] = item; kind != "V" && kind != "V " { // the column is char(2)
			return
		}
		item.Kind = catalog.KindView
		if !definition.Valid { // a viewer gets NULL, not an error
			s.into.Warn(fmt.Sprintf("the SQL of views in %s is hidden, so their links were left as they are: grant VIEW DEFINITION", s.place))
			return
		}
		definition.String = sqlparse.HideSecrets(sqlparse.TSQL, definition.String)
		item.Attributes = catalog.Attributes{{Name: catalog.AttrDefinition, Value: definition.String}}
		if s.config.Brings(tenant.BringLineage) {
			item.Query = catalog.Query{SQL: definition.String, Dialect: "tsql"}
		}
	})
}

func addColumns(ctx context.Context, db *sql.DB, objects map[objectName]*catalog.Item) error {
	var (
		of                       objectName
		name, dataType, nullable string
		length, precision, scale sql.NullInt64
	)
	return scan.Each(ctx, db, columnsQuery, nil, []any{&of.schema, &of.name, &name, &dataType, &nullable, &length, &precision, &scale}, func() {
		switch {
		case length.Int64 < 0:
			dataType += "(max)"
		case length.Valid:
			dataType += fmt.Sprintf("(%d)", length.Int64)
		case dataType == "decimal" || dataType == "numeric":
			dataType += fmt.Sprintf("(%d,%d)", precision.Int64, scale.Int64)
		}
		if item := objects[of]; item != nil {
			item.Fields = append(item.Fields, newColumn(name, dataType, nullable == "YES", len(item.Fields)+1))
			item.FieldsListed = scope.Visible
		}
	})
}
