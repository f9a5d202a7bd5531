package engine

import (
	"bytes"
	"encoding/json"
)

// keepUnknown returns the JSON edited, with the members of stored that its type does not know.
// known is what the type made of stored, before the edit.
func keepUnknown(stored, known, edited json.RawMessage) json.RawMessage {
	if bytes.Equal(known, edited) {
		return stored
	}
	var merged any
	if objects, ok := decodeEach[map[string]json.RawMessage](stored, known, edited); ok && objects[2] != nil {
		merged = keepMembers(objects[0], objects[1], objects[2])
	} else if lists, ok := decodeEach[[]json.RawMessage](stored, known, edited); ok && len(lists[0]) == len(lists[1]) {
		merged = keepElements(lists[0], lists[1], lists[2])
	} else {
		return edited
	}
	data, _ := json.Marshal(merged) // its parts have just been read as JSON
	return data
}

func keepMembers(stored, known, edited map[string]json.RawMessage) map[string]json.RawMessage {
	for name, value := range stored {
		switch {
		case known[name] == nil && edited[name] == nil:
			edited[name] = value
		case known[name] != nil && edited[name] != nil:
			edited[name] = keepUnknown(value, known[name], edited[name])
		}
	}
	return edited
}

// keepElements restores the elements that were not edited, wherever they now stand. Nothing tells
// an edited element from a new one, which must not inherit another's members.
func keepElements(stored, known, edited []json.RawMessage) []json.RawMessage {
	originals := map[string][]json.RawMessage{}
	for i, element := range known {
		originals[string(element)] = append(originals[string(element)], stored[i])
	}
	for i, element := range edited {
		if alike := originals[string(element)]; len(alike) > 0 {
			edited[i], originals[string(element)] = alike[0], alike[1:]
		}
	}
	return edited
}

// decodeEach reports whether all the texts are of type T.
func decodeEach[T any](texts ...json.RawMessage) ([]T, bool) {
	values := make([]T, len(texts))
	for i, text := range texts {
		if json.Unmarshal(text, &values[i]) != nil {
			return nil, false
		}
	}
	return values, true
}
