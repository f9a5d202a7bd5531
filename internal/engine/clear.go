package engine

import (
	"time"
)

// DaysBefore returns the time so many calendar days earlier.
func DaysBefore(now time.Time, days int) time.Time { return now.AddDate(0, 0, -days) }
