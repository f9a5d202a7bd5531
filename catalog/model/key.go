package model

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/stocktake/stocktake/scope"
)

// A Key is the list of names that leads to an asset: system, database, schema,
// table, column, as deep as the technology is. A rename changes it; see [ID].
type Key []string

// ParseKey reads the form that [Key.String] writes.
func ParseKey(text string) (Key, error) {
	place, err := scope.ParsePlace(text)
	if err != nil {
		return nil, fmt.Errorf("bad key '%s': %w", text, err)
	}
	return Key(place), nil
}

// KeyIn returns the key of a place in a system.
func KeyIn(system string, place scope.Place) Key {
	return append(append(make(Key, 0, len(place)+1), system), place...)
}

// String joins the names with dots. A name that holds anything but letters,
// digits, _, - or $ is in double quotes, with "" for a quote inside.
func (k Key) String() string { return scope.Place(k).String() }

// Child returns the key of the child called name. It shares no memory with k.
func (k Key) Child(name string) Key { return Key(scope.Place(k).Child(name)) }

// Contains reports whether other is k or lies beneath it.
func (k Key) Contains(other Key) bool { return scope.Place(k).Contains(scope.Place(other)) }

// Place returns the key below its system.
func (k Key) Place() scope.Place { return scope.Place(k[min(1, len(k)):]) }

// MarshalText writes [Key.String].
func (k Key) MarshalText() ([]byte, error) { return k.AppendText(make([]byte, 0, 64)) }

// AppendText appends [Key.String].
func (k Key) AppendText(text []byte) ([]byte, error) { return scope.Place(k).Append(text), nil }

// UnmarshalText calls [ParseKey].
func (k *Key) UnmarshalText(text []byte) (err error) {
	*k, err = ParseKey(string(text))
	return err
}

// Fold returns the form under which names that differ only in case are equal.
func Fold(name string) string { return strings.ToLower(name) }

// An ID identifies an asset for good, through renames, moves and restores. It is
// opaque to callers; zero is no asset, and is the parent of every system.
type ID int64

const fieldBits = 20

// MaxFields is how many columns and nested fields one asset can ever have had.
const MaxFields = 1<<fieldBits - 1

// RecordID returns the id of the nth record of a catalogue, counting from 1.
func RecordID(n int64) ID { return ID(n << fieldBits) }

// Record returns the id of the stored record that holds the asset: its own, or for a
// column that of its table.
func (id ID) Record() ID { return id &^ MaxFields }

// Ordinal is the inverse of [RecordID]. Ordinals are dense, which suits an index.
func (id ID) Ordinal() int64 { return int64(id >> fieldBits) }

func (id ID) String() string {
	text, _ := id.MarshalText()
	return string(text)
}

// MarshalText writes [ID.String].
func (id ID) MarshalText() ([]byte, error) { return id.AppendText(make([]byte, 0, 16)) }

// AppendText appends [ID.String].
func (id ID) AppendText(text []byte) ([]byte, error) {
	return strconv.AppendInt(append(text, 'a'), int64(id), 32), nil
}

// UnmarshalText reads what MarshalText writes.
func (id *ID) UnmarshalText(text []byte) error {
	digits, ok := strings.CutPrefix(string(text), "a")
	n, err := strconv.ParseInt(digits, 32, 64)
	if !ok || err != nil || n < 0 {
		return fmt.Errorf("%q is not an asset id", text)
	}
	*id = ID(n)
	return nil
}

// A Serial numbers runs, changes or inbox items in order, from 1. It is a string
// in JSON, like every other id.
type Serial int64

// ParseSerial reads the form that [Serial.String] writes.
func ParseSerial(text string) (Serial, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is not a valid id or cursor: those are whole numbers", text)
	}
	return Serial(n), nil
}

func (s Serial) String() string { return strconv.FormatInt(int64(s), 10) }

// Sortable returns a text that sorts as the number does, for the key of a stored entry.
func (s Serial) Sortable() string { return fmt.Sprintf("%012d", int64(s)) }

// MarshalText writes [Serial.String].
func (s Serial) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText calls [ParseSerial].
func (s *Serial) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSerial(string(text))
	return err
}

// Limits on what a snapshot takes. An item past them makes its place a failed one.
const (
	MaxDepth      = 48      // names in a key, nested fields included
	MaxNameBytes  = 2000    // of one name
	MaxItemFields = 100_000 // columns and nested fields of one item
)

// CheckName says why a name cannot be stored, if it cannot.
func CheckName(name string) error {
	switch {
	case len(name) > MaxNameBytes:
		return fmt.Errorf("a name is longer than %d bytes", MaxNameBytes)
	case !utf8.ValidString(name) || strings.IndexByte(name, 0) >= 0:
		return fmt.Errorf("the name %q is not valid text", name)
	}
	return nil
}
