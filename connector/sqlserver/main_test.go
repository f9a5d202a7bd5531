package sqlserver_test

import (
	"testing"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/sqlserver"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/sqlserver"
)

var quick = sqlserver.Connector{RetryWait: time.Millisecond}

type instance = *fake.Instance

// start serves the sample, after any changes.
func start(t testing.TB, changes ...func(instance)) *fake.Server {
	sample := fake.Sample()
	for _, change := range changes {
		change(sample)
	}
	server := fake.Start(sample)
	t.Cleanup(server.Close)
	return server
}

// with adds objects to a database.
func with(database string, objects ...*fake.Object) func(instance) {
	return func(i instance) { i.Database(database).Objects = append(i.Database(database).Objects, objects...) }
}

// permitted replaces the login's permissions in shop.
func permitted(permissions ...fake.Permission) func(instance) {
	return func(i instance) { i.Database("shop").Permissions = permissions }
}

var viewsAll = fake.Permission{Name: fake.ViewDefinition}

func denied(name, on string) fake.Permission { return fake.Permission{Deny: true, Name: name, On: on} }

func capture(t testing.TB, server *fake.Server, include ...string) *catalog.Snapshot {
	t.Helper()
	return try.Read(t, quick, server.URL(""), include...)
}
