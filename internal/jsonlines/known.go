package jsonlines

import (
	"bytes"
	"encoding/json"
	"errors"
)

// DecodeKnown is [json.Unmarshal], but fails on a member that the type does not know.
func DecodeKnown(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return errors.New("something follows the object; put each on a line of its own")
	}
	return nil
}
