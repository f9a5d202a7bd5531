package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
)

// Of returns a fault that starts with the name of its setting, as in "port must be a number".
func Of(setting, format string, args ...any) error {
	return In(setting, setting+" "+fmt.Sprintf(format, args...))
}

// In returns a fault of a setting, in any words.
func In(setting, text string) error { return catalog.InField(setting, errors.New(text)) }

// Join is [errors.Join] on one line.
func Join(faults ...error) error {
	faults = slices.DeleteFunc(slices.Clone(faults), func(err error) bool { return err == nil })
	if len(faults) == 0 {
		return nil
	}
	return joined(faults)
}

type joined []error

func (j joined) Error() string {
	texts := make([]string, len(j))
	for i, err := range j {
		texts[i] = err.Error()
	}
	return strings.Join(texts, "; ")
}

func (j joined) Unwrap() []error { return j }
