// Package mysqltest starts throwaway MariaDB or MySQL servers from installed binaries.
//
// A server listens on loopback only, asks for a password, keeps its files in a
// temporary directory, and on Unix goes away with the process that started it,
// however that ends. It is mariadbd or mysqld, from PATH or /usr/sbin, unless
// STOCKTAKE_MYSQLD names another.
//
// The tests of a package share one server, which starts when first asked for:
//
//	func TestMain(m *testing.M) { mysqltest.Main(m) }
//
//	func TestSomething(t *testing.T) {
//		server := mysqltest.Shared(t)
//		server.NewDatabase(t, "shop", "CREATE TABLE orders (id int)")
//		use(server.URL("shop"))
//	}
//
// A test that needs other settings takes its own from [Fresh]. Where there are no
// binaries both skip the test, or fail it if CI is set. Programs call [Start].
package mysqltest
