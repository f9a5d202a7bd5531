package configfile

import (
	"strings"

	"github.com/stocktake/stocktake/internal/near"
)

// advice names the known key that an unknown one is nearest to, or else all of them.
func advice(unknown string, known []string) string {
	return near.Advice(unknown, known, "use "+strings.Join(known, ", "))
}
