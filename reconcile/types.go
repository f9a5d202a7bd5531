package reconcile

import "github.com/stocktake/stocktake/internal/plan"

// Narrows reports whether a column whose type changed may no longer hold what it did,
// or hold it as something else. A change that is not known to be safe counts as one.
func Narrows(from, to string) bool { return plan.Narrows(from, to) }
