package lineage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/scope"
)

// A miss is why names that go through a connection end at placeholders.
type miss struct{ connection, cause string }

// missed notes a new name that ends at a placeholder.
func (s *Stitcher) missed(m *catalog.Mention, name catalog.Name) {
	why := miss{name.Connection.String(), s.causeOf(m, name)}
	if s.misses[why] == nil {
		s.misses[why] = map[string]bool{}
	}
	s.misses[why][scope.Place(name.Path).String()] = true
}

func (s *Stitcher) causeOf(m *catalog.Mention, name catalog.Name) string {
	found := s.match(m.Claimant, m.Owner, name)
	reached := s.reaches[callOf(m.Claimant, name.Connection)]
	const lacks = " has no such table: check the name, and that the system's last sync covered it"
	switch {
	case found.how != catalog.Automap && len(found.candidates) == 0:
		return "the catalogued system " + strings.Join(found.systems, " or ") + lacks
	case found.how != catalog.Automap:
		return "each name fits several tables of " + strings.Join(found.systems, " or ") +
			": write it in full, or give the database in an alias"
	case len(found.candidates) > 1:
		return "each name fits several catalogued tables: say which system and database is meant with an alias"
	case len(found.candidates) == 1 && found.vague:
		return "a name with no schema is not enough to choose a table: say which system is meant with an alias"
	case len(found.candidates) == 1 && !s.automap:
		return "automapping is off: say which system is meant with an alias"
	case len(found.candidates) == 1:
		return "its names lead into several systems: say which is meant with an alias"
	case holdsNoTables(name.Connection):
		return "it is a file, a stream or a web address, and no database to sync"
	case s.inOwnSystem(m, name):
		return "the catalogued system " + s.tx.RecordKey(m.Owner)[0] + lacks
	case len(reached) == 1 && !addressless(name.Connection):
		return "its other names lead into " + reached[0] + ", which" + lacks
	}
	return "no catalogued system is known by that name or address: sync that system too, or say which it is with an alias"
}

func addressless(c catalog.Connection) bool { return c.Alias == "" && c.Host == "" && c.Account == "" }

// inOwnSystem reports whether a name gives no server, and a database or schema that its owner's system has.
func (s *Stitcher) inOwnSystem(m *catalog.Mention, name catalog.Name) bool {
	own := s.tx.RecordKey(m.Owner)[0]
	if !addressless(name.Connection) || contradicts(normalTechnology(name.Connection.Technology), s.dictionary.system(own).Technology) {
		return false
	}
	first := cmp.Or(name.Connection.Database, name.Connection.Schema, name.Path[0])
	return slices.ContainsFunc(s.named[catalog.Fold(first)], func(n *store.Node) bool {
		return catalogued(n) && n.Kind.Container() && s.key(n)[0] == own
	})
}

func holdsNoTables(c catalog.Connection) bool {
	switch normalTechnology(c.Technology) {
	case "file", "folder", "excel", "csv", "web", "http", "https", "odata", "sharepoint", "mssharepoint", "box", "ftp", "sftp",
		"s3", "gs", "gcs", "hdfs", "dbfs", "abfs", "abfss", "wasb", "wasbs", "adl", "kafka", "pubsub", "kinesis":
		return true
	case "":
		return strings.HasPrefix(c.Alias, "/") || strings.HasPrefix(c.Alias, `\\`) || strings.Contains(c.Alias, `:\`)
	}
	return false
}

// Unresolved says, for each connection and cause, which new links came to end at placeholders.
func (s *Stitcher) Unresolved() (notes []string) {
	const shown = 3
	for _, why := range slices.SortedFunc(maps.Keys(s.misses), func(a, b miss) int {
		return cmp.Or(strings.Compare(a.connection, b.connection), strings.Compare(a.cause, b.cause))
	}) {
		names := slices.Sorted(maps.Keys(s.misses[why]))
		if len(names) > shown {
			names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
		}
		notes = append(notes, fmt.Sprintf("links through %s end at placeholders (%s), since %s", why.connection, strings.Join(names, ", "), why.cause))
	}
	return notes
}
