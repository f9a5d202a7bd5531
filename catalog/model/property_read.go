package model

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// maxExact is the first whole number whose neighbours a float64 cannot tell from it.
const maxExact = 1 << 53

func readNumber(text string) (Value, error) {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0) || strings.ContainsAny(text, "xX_"):
		return Value{}, errors.New("use a number, such as 12 or 0.5")
	case math.Abs(number) >= maxExact:
		return Value{}, errors.New("so large a number would lose digits: use a property of the type text")
	}
	return NumberValue(number), nil
}

func readBool(text string) (Value, error) {
	switch Fold(text) {
	case "true", "yes", "y", "1":
		return BoolValue(true), nil
	case "false", "no", "n", "0":
		return BoolValue(false), nil
	}
	return Value{}, errors.New("use true or false")
}

func readDate(text string) (Value, error) {
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return Value{}, errors.New("use a date as year-month-day, such as 2027-01-31")
	}
	return DateValue(day), nil
}
