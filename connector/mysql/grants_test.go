package mysql_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/scope"
)

// proven names the listings that a snapshot claims are complete. It fails the test
// if one of them lacks anything that the administrator sees.
func proven(t *testing.T, whole, s *catalog.Snapshot) string {
	t.Helper()
	for want := range whole.Items(nil) {
		got := item(s, want.Place...)
		if got.Kind == "" {
			assert.NotEqual(t, scope.Complete, s.Coverage().Verdict(want.Place, string(want.Kind)).Trust, "%s is hidden", want.Place)
		}
		if got.FieldsListed == scope.Complete {
			assert.Len(t, got.Fields, len(want.Fields), "columns of %s", want.Place)
		}
		if got.ReferencesListed {
			assert.Equal(t, want.References, got.References)
		}
		for _, name := range []string{catalog.AttrPrimaryKey, catalog.AttrUniqueKeys, catalog.AttrDefinition} {
			if has(got.Attributes, name) {
				assert.Equal(t, want.Attributes.Get(name), got.Attributes.Get(name), "%s of %s", name, want.Place)
			}
		}
	}
	var claims []string
	claim := func(name string, trust scope.Trust) {
		if trust == scope.Complete {
			claims = append(claims, name)
		}
	}
	claim("databases", s.Coverage().Listed(nil, "database"))
	claim("tables", s.Coverage().Listed(scope.Place{"shop"}, "table"))
	claim("columns", item(s, "shop", "orders").FieldsListed)
	claim("routines", s.Coverage().Listed(scope.Place{"shop"}, "routine"))
	return strings.Join(claims, " ")
}

func TestWhatEachGrantProves(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	whole := capture(t, server.URL(""))
	cases := map[string]string{
		"ALL ON *.*":            "databases tables columns routines",
		"SELECT ON *.*":         "databases tables columns routines",
		"ALL ON shop.*":         "tables columns routines",
		"SHOW DATABASES ON *.*": "databases",
		"PROCESS ON *.*":        "",
		"LOCK TABLES ON shop.*": "",

		"SELECT ON `sh%`.*":    "tables columns",
		"SELECT ON `sh_p`.*":   "tables columns",
		"SELECT ON `sh\\_p`.*": "",
		"SELECT ON `SHOP`.*":   "",
		// The most specific grant hides the others.
		"SELECT ON `sh%`.*; LOCK TABLES ON shop.*":    "",
		"SELECT ON `sh%`.*; LOCK TABLES ON `sho%`.*":  "",
		"LOCK TABLES ON `sh%`.*; SELECT ON shop.*":    "tables columns",
		"SELECT, DROP ON `sh%`.*; SELECT ON `sho%`.*": "tables columns",

		"REFERENCES ON shop.orders":                            "columns",
		"DELETE ON shop.orders":                                "",
		"SELECT (id), INSERT (code, region) ON shop.orders":    "",
		"SELECT (id) ON shop.orders; SHOW VIEW ON shop.*":      "tables",
		"SELECT (id), UPDATE ON shop.orders":                   "columns",
		"EXECUTE ON FUNCTION shop.orders; DROP ON shop.orders": "",
	}
	for privileges, want := range map[string]string{
		"INSERT,UPDATE,REFERENCES":                                     "tables columns",
		"DELETE,CREATE,DROP,ALTER,INDEX,TRIGGER,CREATE VIEW,SHOW VIEW": "tables",
		"EXECUTE,CREATE ROUTINE,ALTER ROUTINE":                         "routines",
	} {
		for privilege := range strings.SplitSeq(privileges, ",") {
			cases[privilege+" ON shop.*"], cases[privilege+" ON *.*"] = want, "databases "+want
		}
	}
	if server.MariaDB {
		cases["SELECT ON mysql.proc; DROP ON shop.*"] = "tables routines"
	} else {
		cases["SHOW_ROUTINE ON *.*; DROP ON shop.*"] = "tables routines"
	}
	for grants, want := range cases {
		t.Run(grants, func(t *testing.T) {
			password := server.NewUser(t, "reader", strings.Split(grants, "; ")...)
			assert.Equal(t, want, proven(t, whole, capture(t, server.URLAs("reader", password, ""))))
		})
	}
}

func TestNoMixOfGrantsProvesTooMuch(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	whole := capture(t, server.URL(""))
	random := rand.New(rand.NewPCG(3, 7))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	outcomes := map[string]bool{}
	for i := range 150 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			password := server.NewUser(t, "reader")
			t.Cleanup(func() { server.Exec(t, "DROP ROLE IF EXISTS active, nested, idle") })
			script := "CREATE ROLE active; CREATE ROLE nested; CREATE ROLE idle; GRANT nested TO active; GRANT active TO reader; GRANT idle TO reader"
			for range 1 + random.IntN(5) {
				grant := pick("SELECT", "REFERENCES", "SHOW VIEW", "EXECUTE", "LOCK TABLES") + " ON " + pick("*", "shop", "shop", "`sh%`", "`sh_p`", "`%`", "crm") + ".*"
				grant = pick(grant, grant, grant, pick("SELECT (id)", "INSERT (code, region)", "SELECT", "DELETE")+" ON shop.orders")
				script += "; GRANT " + grant + " TO " + pick("reader", "reader", "active", "nested", "idle")
			}
			t.Log(script)
			server.Exec(t, script)
			outcomes[proven(t, whole, capture(t, server.URLAs("reader", password, "")+pick("", "?role=active", "?role=active")))] = true
		})
	}
	assert.Greater(t, len(outcomes), 6)
}

func TestOnlyActiveRolesCount(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	whole := capture(t, server.URL(""))
	url := server.URLAs("reader", server.NewUser(t, "reader"), "")
	t.Cleanup(func() { server.Exec(t, "DROP ROLE analyst, base") })
	server.Exec(t, "CREATE ROLE analyst; CREATE ROLE base; GRANT SELECT ON shop.* TO base; GRANT base TO analyst; GRANT analyst TO reader")
	assert.Empty(t, proven(t, whole, capture(t, url)))
	assert.Equal(t, "tables columns", proven(t, whole, capture(t, url+"?role=analyst")))

	probe, err := connector.Test(t.Context(), mysql.Connector{}, parse(t, url+"?role=analyst"))
	require.NoError(t, err)
	assert.Subset(t, probe.Identity, []connector.Fact{{Name: "user", Asked: "reader", Got: "reader"}, {Name: "role", Asked: "analyst", Got: "analyst"}})

	if server.MariaDB {
		server.Exec(t, "SET DEFAULT ROLE analyst FOR reader")
	} else {
		server.Exec(t, "SET DEFAULT ROLE analyst TO reader")
	}
	assert.Equal(t, "tables columns", proven(t, whole, capture(t, url)))
}

func TestPartialRevokes(t *testing.T) {
	if mysqltest.Shared(t).MariaDB {
		t.Skip("MariaDB has none")
	}
	server := withShop(t, mysqltest.Fresh(t, "--partial-revokes=ON"))
	whole := capture(t, server.URL(""))
	url := server.URLAs("reader", server.NewUser(t, "reader", "SELECT ON *.*", "SELECT ON `sh%`.*"), "")
	server.Exec(t, "REVOKE SELECT ON shop.* FROM reader; GRANT SELECT (id) ON shop.orders TO reader")
	s := capture(t, url)
	assert.Empty(t, proven(t, whole, s))
	assert.Equal(t, scope.Complete, s.Coverage().Listed(scope.Place{"crm"}, "table"))
}

func TestLeastGrantsProveAllAndShowNoRows(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	whole := capture(t, server.URL(""))
	for database, want := range map[string]string{"": "databases tables columns routines", "shop": "tables columns routines"} {
		t.Run(database, func(t *testing.T) {
			password := server.NewUser(t, "reader")
			url := server.URLAs("reader", password, database)
			for statement := range strings.SplitSeq(mysql.Connector{}.Grants(parse(t, url)), ";\n") {
				if statement != "" {
					server.Exec(t, statement)
				}
			}
			s := capture(t, url)
			assert.Equal(t, want, proven(t, whole, s))
			assert.Empty(t, s.Coverage().Gaps())
			assert.True(t, item(s, "shop", "orders").ReferencesListed)
			assert.False(t, has(item(s, "shop", "big").Attributes, catalog.AttrDefinition), "a hidden definition is not an empty one")
			assert.Len(t, s.Warnings(), 1)
			assert.ErrorContains(t, server.RunAs(t.Context(), "reader", password, "SELECT * FROM shop.orders"), "denied")
		})
	}
}

// A tappedConn calls before ahead of each query that is sent.
type tappedConn struct {
	net.Conn
	before func(query []byte)
}

func (c tappedConn) Write(p []byte) (int, error) {
	if len(p) > 4 && p[3] == 0 && p[4] == 3 { // the first packet of a COM_QUERY
		c.before(p[5:])
	}
	return c.Conn.Write(p)
}

func captureTapped(t *testing.T, url string, filter scope.Filter, before func(query []byte)) (*catalog.Snapshot, error) {
	tapped := mysql.Connector{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return tappedConn{conn, before}, err
	}}
	config := parse(t, url)
	config.Settings["ssl-mode"] = "disabled"
	return connector.Capture(t.Context(), tapped, config, filter)
}

func TestGrantsThatChangeDuringAReadProveNothingFalse(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	whole := capture(t, server.URL(""))
	for _, wide := range []string{"SELECT, EXECUTE ON shop.*", "SELECT, EXECUTE ON *.*"} {
		t.Run(wide, func(t *testing.T) {
			url := server.URLAs("reader", server.NewUser(t, "reader", "SELECT (id) ON shop.orders"), "")
			grant := func() { server.Exec(t, "GRANT "+wide+" TO reader") }
			revoke := func() { server.Exec(t, "GRANT "+wide+" TO reader; REVOKE "+wide+" FROM reader") }
			// read runs the action for each numbered query before it; 0 is signing in.
			read := func(actions map[int]func()) (claims string, queries int) {
				actions[0]()
				s, err := captureTapped(t, url, scope.Filter{}, func([]byte) {
					if queries++; actions[queries] != nil {
						actions[queries]()
					}
				})
				require.NoError(t, err)
				return proven(t, whole, s), queries
			}
			claims, queries := read(map[int]func(){0: grant})
			require.Contains(t, claims, "tables columns routines")
			require.Greater(t, queries, 10)
			for at := 1; at <= queries; at++ {
				read(map[int]func(){0: grant, at: revoke})
				read(map[int]func(){0: revoke, at: grant})
				read(map[int]func(){0: grant, at: revoke, at + 1: grant})
			}
		})
	}
}

func TestTableThatIsSwappedDuringAReadIsNotMissed(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	server.Exec(t, "RENAME TABLE shop.stock TO crm.aside")
	s, err := captureTapped(t, server.URL("shop"), scope.Filter{}, func(query []byte) {
		if bytes.Contains(query, []byte("information_schema.columns")) {
			server.Exec(t, "RENAME TABLE crm.aside TO shop.stock")
		}
	})
	require.NoError(t, err)
	assert.Len(t, item(s, "shop", "stock").Fields, 2)
}

func TestFilterIsPushedDown(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	filter, err := scope.NewFilter([]string{"shop.st*"}, nil)
	require.NoError(t, err)
	var asked []string
	_, err = captureTapped(t, server.URL(""), filter, func(query []byte) {
		if bytes.Contains(query, []byte("information_schema.columns")) {
			asked = append(asked, string(query))
		}
	})
	require.NoError(t, err)
	require.Len(t, asked, 1)
	assert.Contains(t, asked[0], "table_name IN ('stock')")
}
