package lineage

import (
	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/address"
	"github.com/stocktake/stocktake/scope"
)

// ParseConnection reads a connection string: a URL, a JDBC URL, ODBC, ADO or libpq
// settings, a Go MySQL DSN, or a plain name, which becomes the alias. Only the address is
// taken from it, so no user or secret can reach the result. Text over 64 KiB is refused.
func ParseConnection(text string) (catalog.Connection, error) { return address.Parse(text) }

// A System is a server or an account that holds tables.
type System struct {
	Name       string `json:"name"`
	Technology string `json:"technology,omitempty"`
	// IgnoreCase says that names in it are the same in any letter case.
	IgnoreCase bool `json:"ignore_case,omitempty"`
	// Addresses are the connections by which it is reached.
	Addresses []catalog.Connection `json:"addresses,omitempty"`
	// Tables are the places of its tables, such as {"shop", "sales", "orders"}, for [Resolve].
	Tables []scope.Place `json:"tables,omitempty"`
}

// A Dictionary tells which system a connection addresses. A name may stand in it more
// than once, when several sources read one system.
type Dictionary []System

// Match returns the names of the systems that have the connection's technology and
// address, each normalised.
func (d Dictionary) Match(c catalog.Connection) []string { return d.stored().Match(c) }

func (d Dictionary) stored() address.Dictionary {
	entries := make(address.Dictionary, len(d))
	for i, s := range d {
		entries[i] = address.System{
			Name: s.Name, Technology: address.Technology(s.Technology), IgnoreCase: s.IgnoreCase, Addresses: s.Addresses,
		}
	}
	return entries
}
