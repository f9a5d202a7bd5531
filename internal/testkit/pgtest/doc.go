// Package pgtest starts throwaway PostgreSQL servers from the installed binaries.
//
// A server listens on loopback only, asks for a password, keeps its files in a
// temporary directory, and on Unix goes away with the process that started it,
// however that ends.
//
// Most tests share one server for the package, and take a database each:
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
//
//	func TestSomething(t *testing.T) {
//		db := pgtest.Shared(t).NewDatabase(t)
//		db.Exec(t, "CREATE TABLE orders (id int)")
//		use(db.URL())
//	}
//
// A test that stops or disturbs the server takes its own from [Fresh]. Where there
// are no binaries both skip the test, or fail it if CI is set. Programs call [Start].
package pgtest
