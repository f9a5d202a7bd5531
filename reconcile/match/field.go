package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on what is matched.
const (
	// MaxFields is the number of fields a [Linker] can compare.
	MaxFields = 32
	// MaxValueBytes is the length of a value.
	MaxValueBytes = 64 << 10
	// MaxSharedID is the number of records that one id links. A value that more
	// records hold is a filler, and links none of them.
	MaxSharedID = 1000
)

// A Type says how the values of a field are normalised and compared.
type Type string

// The types of field.
const (
	Name    Type = "name"    // a person or organisation, a part of a name, or a list of names
	Text    Type = "text"    // any words: a title, a town, an occupation
	Address Type = "address" // a postal address, or a line of one
	Email   Type = "email"
	Phone   Type = "phone"
	Date    Type = "date" // a day, a month or a year
	Code    Type = "code" // a value that entities may share, such as a postcode
	ID      Type = "id"   // a value that belongs to one entity: records that share it are linked
)

// ParseType returns the type with the given name, in any letter case.
func ParseType(name string) (Type, error) {
	t := Type(strings.ToLower(strings.TrimSpace(name)))
	if !t.valid() {
		return "", fmt.Errorf("%q is not a field type: use name, text, address, email, phone, date, code or id", name)
	}
	return t, nil
}

func (t Type) valid() bool {
	return slices.Contains([]Type{Name, Text, Address, Email, Phone, Date, Code, ID}, t)
}

func (t Type) hasWords() bool { return t == Name || t == Text || t == Address }

func (t Type) isHome() bool { return t == Address || t == Phone }

func (t Type) isContact() bool { return t.isHome() || t == Email }

// rolesOf returns the types of the fields, except that where none is a name, the first
// text or address is taken for one.
func rolesOf(fields []Field) []Type {
	roles := make([]Type, len(fields))
	for i, f := range fields {
		roles[i] = f.Type
	}
	if first := slices.IndexFunc(roles, Type.hasWords); first >= 0 && !slices.Contains(roles, Name) {
		roles[first] = Name
	}
	return roles
}

// A Field is one thing that records are compared on.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Unique, for an [ID], says that an entity has only one value. Records with
	// different values are then never linked.
	Unique bool `json:"unique,omitempty"`
	// Order, for a [Date], says how to read 01/02/2024. If it is empty, such a date
	// agrees only with the same spelling.
	Order DateOrder `json:"order,omitempty"`
}

// CheckFields reports everything that would make [New] refuse the fields.
func CheckFields(fields []Field) error {
	if len(fields) == 0 || len(fields) > MaxFields {
		return fmt.Errorf("there are %d fields to match on: give from 1 to %d", len(fields), MaxFields)
	}
	var errs []error
	for i, f := range fields {
		var problem string
		switch {
		case f.Name == "":
			problem = "has no name"
		case slices.ContainsFunc(fields[:i], func(g Field) bool { return g.Name == f.Name }):
			problem = "is given twice"
		case !f.Type.valid():
			problem = fmt.Sprintf("has the unknown type %q", f.Type)
		case f.Unique && f.Type != ID:
			problem = "is unique, which only an id can be"
		case f.Order != "" && (f.Type != Date || f.Order != DayFirst && f.Order != MonthFirst):
			problem = fmt.Sprintf("has the order %q: only a date has one, %s or %s", f.Order, DayFirst, MonthFirst)
		default:
			continue
		}
		errs = append(errs, fmt.Errorf("field %q %s", f.Name, problem))
	}
	return errors.Join(errs...)
}
