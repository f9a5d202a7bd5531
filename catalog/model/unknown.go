package model

import (
	"encoding/base64"

	"github.com/stocktake/stocktake/internal/wire"
)

// Unknown holds the fields of a stored value that a later release added, so that this one writes
// them back with the value. It is opaque, and empty in all that this release makes. Its JSON is base64.
type Unknown string

// MarshalText implements [encoding.TextMarshaler].
func (u Unknown) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(u)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (u *Unknown) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*u = Unknown(data)
	return wire.CheckExtras(string(data))
}
