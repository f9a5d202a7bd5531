package lineage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
)

// levelled takes off what a name has before its schema, where the technology has no such level. In
// Oracle that is the service, which says which system is meant, and is returned.
func (m *matcher) levelled(name catalog.Name, alias Alias) (_ catalog.Name, service string) {
	technology := normalTechnology(name.Connection.Technology)
	if alias.System != "" {
		technology = cmp.Or(m.dictionary.system(alias.System).Technology, technology)
	}
	if technology == "oracle" {
		service = name.Connection.Database
	}
	above := len(name.Path) - 2
	if above > 0 && (technology == "oracle" || technology == "mysql" || technology == "sqlite") {
		if technology == "oracle" {
			service = strings.Join(name.Path[:above], ".")
		}
		name.Path, name.Connection.Database = name.Path[above:], ""
	}
	return name, service
}

// serves reports whether a system may be the Oracle service, which is named with its domain or without.
func (d Dictionary) serves(system, service string) bool {
	short := func(name string) string {
		name, _, _ = strings.Cut(name, ".")
		return name
	}
	known := false
	for _, entry := range d {
		for _, address := range entry.Addresses {
			if service == "" || entry.Name != system || address.Database == "" {
				continue
			}
			known = true
			if strings.EqualFold(address.Database, short(service)) || slices.ContainsFunc(
				[]string{address.Database, short(address.Database)}, func(name string) bool { return strings.EqualFold(name, service) }) {
				return true
			}
		}
	}
	return !known
}
