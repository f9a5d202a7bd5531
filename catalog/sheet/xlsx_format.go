package sheet

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// showValuesInFull changes how the cells of an open workbook are shown, which is how they are read: a
// number is not rounded or grouped, and a date has one spelling whatever the locale. The formats that
// add to what was typed stay: a percentage, a time of day, and leading zeros.
func showValuesInFull(book *excelize.File) {
	styles := book.Styles
	if styles == nil || styles.CellXfs == nil {
		return
	}
	custom := map[int]bool{}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			format.FormatCode, format.FormatCode16 = fullFormat(format.FormatCode), ""
			custom[format.NumFmtID] = format.FormatCode != ""
			if format.FormatCode == "" {
				format.NumFmtID = -1
			}
		}
	}
	for i := range styles.CellXfs.Xf {
		if style := &styles.CellXfs.Xf[i]; style.NumFmtID == nil || !custom[*style.NumFmtID] {
			style.NumFmtID = new(fullBuiltIn(*cmp.Or(style.NumFmtID, new(0))))
		}
	}
}

// isoDate is how a date is shown. The built-in formats 14 and 22 are set to it when a workbook is opened.
const isoDate = "yyyy-mm-dd"

// literals are the parts of a number format that say nothing of the value.
var literals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|general`)

// fullFormat returns the format to read with in place of a custom one, or "" for none.
func fullFormat(code string) string {
	switch marks := literals.ReplaceAllString(strings.ToLower(code), ""); {
	case strings.ContainsAny(marks, "yd") && strings.Contains(marks, "h"):
		return isoDate + " hh:mm"
	case strings.ContainsAny(marks, "yd"):
		return isoDate
	case strings.ContainsAny(marks, "hs%"), len(marks) > 1 && strings.Trim(marks, "0") == "":
		return code
	}
	return ""
}

// fullBuiltIn is fullFormat for the formats that ECMA-376 numbers.
func fullBuiltIn(id int) int {
	switch {
	case id >= 14 && id <= 17, id >= 27 && id <= 31, id == 36, id >= 50 && id <= 54, id == 57, id == 58:
		return 14
	case id == 9, id == 10, id >= 18 && id <= 22, id >= 45 && id <= 47:
		return id
	}
	return -2 // no format has it, so the value is given as it is, which is quickest too
}
