package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog/model"
)

func TestValuesAreReadAsPeopleSpellThem(t *testing.T) {
	for kind, spellings := range map[model.PropertyType]map[string][]string{
		model.TypeNumber: {
			"1234.5":  {"1234,5", "1,234.50", "1.234,5", "1\u202f234,5", "1'234.5", "+1234.5", "1.2345E+03"},
			"1234567": {"1,234,567", "1.234.567", "1 234 567", "12,34,567", "1,234567E+06"},
			"-12.5":   {"−12.5", "(12.5)", "12,5-"},
			"1.234":   {"1.234", "1,2340"},
			"0.125":   {"0,125", ".125"},
			"1234":    {"1 234", "1,234.00", "01234"},
		},
		model.TypeBoolean: {"true": {"TRUE", "Yes", "t", "1", "WAHR"}, "false": {"False", "N", "0", "FAUX"}},
		model.TypeDate: {
			"2027-01-31": {
				"2027/1/31", "20270131", "31/01/2027", "1/31/2027", "31-01-2027", "31 Jan 2027", "31-JAN-2027",
				"January 31st, 2027", "Sunday, 31 January 2027", "2027年1月31日", "2027-01-31T00:00:00Z",
				"2027-01-31 00:00:00.000", "1/31/2027 12:00 AM", "31.01.2027 0:00",
			},
			"2027-04-03": {"03.04.2027", "3 Apr 2027", "2027-Apr-03"},
			"2027-04-04": {"04/04/2027"},
		},
	} {
		for want, texts := range spellings {
			for _, text := range texts {
				value, err := model.Property{Name: "p", Type: kind}.Parse(text)
				if assert.NoError(t, err) {
					assert.Equal(t, want, value.String(), text)
				}
			}
		}
	}
}

func TestAValueInDoubtIsRefusedWithTheCause(t *testing.T) {
	for kind, causes := range map[model.PropertyType]map[string][]string{
		model.TypeNumber: {
			"write 1234 or 1.234": {"1,234"},
			"percentage":          {"50%"},
			"currency":            {"$12", "12 €"},
			"lose digits":         {"9007199254740993", "9,007,199,254,740,993"},
			"use a number": {
				"1,2,3", "1.2.3", "12 34", "1,234,5", "1.234,567.8", "NaN", "-inf", "0x10", "1_000", "-", "()",
			},
		},
		model.TypeBoolean: {"true or false": {"maybe", "2"}},
		model.TypeDate: {
			"write 2027-03-04 or 2027-04-03": {"03/04/2027", "3-4-2027"},
			"four digits":                    {"31/01/27", "31-Jan-27"},
			"no such day":                    {"2027-02-30", "31/31/2027", "01.31.2027"},
			"time of day":                    {"2027-01-31 14:30", "1/31/2027 12:00 PM"},
			"year-month-day":                 {"46418", "Jan 2027", "soon", "1 Jan Feb 2027", "before 2027-01-31"},
		},
	} {
		for cause, texts := range causes {
			for _, text := range texts {
				_, err := model.Property{Name: "p", Type: kind}.Parse(text)
				assert.ErrorIs(t, err, model.ErrInvalid, text)
				assert.ErrorContains(t, err, cause, text)
			}
		}
	}
}

func TestADateIsNeverReadAsAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		day := time.Date(1900, 1, rapid.IntRange(1, 70_000).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		layouts := []string{"1/2/2006", "02/01/2006", "2.1.2006", "2006/1/2", "Mon Jan 2 2006"}
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		value, err := model.Property{Type: model.TypeDate}.Parse(day.Format(layout))
		if err != nil {
			require.ErrorContains(t, err, "may come first")
			require.LessOrEqual(t, day.Day(), 12)
			return
		}
		require.Equal(t, model.DateValue(day), value)
	})
}
