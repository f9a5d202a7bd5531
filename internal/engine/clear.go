package engine

import (
	"time"
)

func DaysBefore(now time.Time, days int) time.Time { return now.AddDate(0, 0, -days) }
