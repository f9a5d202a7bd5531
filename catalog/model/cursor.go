package model

import (
	"fmt"

	"github.com/zeebo/xxh3"
)

// In decimal, a checked cursor is a 1, the change's number in nine digits, and six that sum the
// change up. So checked cursors rise as the feed goes on, and a float holds them exactly.
const (
	firstChecked Serial = 1e15
	checkValues  Serial = 1e6
)

// Checked returns the change with a cursor that also proves which history it is from. A catalogue
// that is restored from a backup gives the same numbers to other changes; it refuses a checked
// cursor of a change that it has lost, where a plain one would skip what has happened since.
func (c Change) Checked() Change {
	if c.Cursor >= firstChecked {
		return c
	}
	// Readers keep these, so the sum never changes. Runes are what an export makes of any text.
	text := fmt.Sprintf("%d %s %d %d %s", c.At.UnixMicro(), c.Op, int64(c.Asset), int64(c.Other),
		string([]rune(c.Field+"\x00"+c.Old+"\x00"+c.New)))
	c.Cursor = firstChecked + c.Cursor*checkValues + Serial(xxh3.HashString(text)%uint64(checkValues))
	return c
}

// PlainCursor returns the number of the change that a cursor points at, checked or not.
func PlainCursor(cursor Serial) Serial {
	if cursor >= firstChecked {
		return (cursor - firstChecked) / checkValues
	}
	return cursor
}
