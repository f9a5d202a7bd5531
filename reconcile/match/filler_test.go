package match_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/reconcile/match"
)

func TestIsFiller(t *testing.T) {
	for _, tc := range []struct {
		kind           match.Type
		fillers, reals string
	}{
		{
			match.Date,
			"1900-01-01|1/1/1900 12:00 AM|19000101|01.01.1970|1969-12-31|12/30/1899|30-Dec-99|1/0/1900|01/01/00|" +
				"0001-01-01|1753-01-01|1111-11-11|9999-12-31|2999-12-31|4712-12-31|unknown",
			"1900|1970|1970-01|1900-01-02|1985-01-01|1999-12-31",
		},
		{
			match.Name,
			"Unknown Unknown|UNK|N/A|n / a|Not Specified|No Name|name withheld|XXX|FNU|Test Test|Unknown Customer",
			"Na|Nan|Null|No|Xu|Nil|John Doe|Ann Blank|Unknown Pleasures|First|Street",
		},
		{match.Text, "not stated|TBA|nan|Null|unbekannt|--", "No|Same|Data|City|Not Waving|The Unknown Soldier"},
		{match.Address, "No fixed abode|Address unknown|same as above|NFA|xxx xxx", "No 5|1 Unknown Road"},
		{
			match.Email,
			"noemail@shop.example|no.email2@shop.example|do-not-reply@shop.example|test@test.com|x@x.com|n/a@n/a|" +
				"ann@noemail.com|not.provided@shop.example|refused",
			"ann@example.com|noel@shop.example|x@shop.example|lee@lee.example|name@shop.example",
		},
		{
			match.Phone,
			"000-000-0000|+1 000 000 0000|(212) 000-0000|123-456-7890|+1 123 456 7890|0123456789|9876543210|" +
				"+1 555 555 5555|212-555-1212",
			"020 7946 0000|+81 123456|212-555-0123",
		},
		{match.Code, "99999|XXXXX|N.A|not known|123456789", "0|9|9999|12345|M|X|NO"},
		{match.ID, "123456789|123-45-6789|111-11-1111|987654321|PENDING|Not Assigned|nil", "1|111|12345|123456|123456780"},
	} {
		field := match.Field{Type: tc.kind}
		for value := range strings.SplitSeq(tc.fillers, "|") {
			assert.True(t, field.IsFiller(value), "%s %q", tc.kind, value)
		}
		for value := range strings.SplitSeq(tc.reals, "|") {
			assert.False(t, field.IsFiller(value), "%s %q", tc.kind, value)
		}
	}
}

func TestFillersInShortLists(t *testing.T) {
	// The last two rows would link on a value of their own.
	sharing := func(value string) []string {
		return []string{"Bo Finch|" + value, "Ivo Ash|" + value, "Ada Vale|" + value, "Sam Moor|" + value, "Sam Moor|" + value}
	}
	for _, tc := range []doubtCase{
		{"a default date", "name=name born=date", "abcd", 0, []string{
			"Bo Finch|1900-01-01", "Ivo Ash|1900-01-01", "Sam Moor|1900-01-01", "Pam Moor|1900-01-01",
		}},
		{"a real date", "name=name born=date", "aa", 0, sharing("1971-05-02")[3:]},
		{"a default date, twice", "name=name born=date", "ab", 1, sharing("1970-01-01")[3:]},
		{"a date that no list has", "name=name born=date", "abcde", 1, sharing("1911-11-11")},
		{"a shop's own phone", "name=name phone=phone", "abcde", 1, sharing("020 7946 0101")},
		{"a shop's own email", "name=name email=email", "abcde", 1, sharing("desk@shop.example")},
		{"a filler contradicts nothing", "name=name born=date phone=phone", "aa", 0, []string{
			"Ada Vale|1900-01-01|020 7946 0101", "Ada Vale|1971-05-02|020 7946 0101",
		}},
		{"a filler is no veto", "name=name born=date ssn=id!", "aa", 0, []string{
			"Ada Vale|1971-05-02|123-45-6789", "Ada Vale|1971-05-02|219-09-9999",
		}},
		{"an id that may be real", "name=name ref=id", "aaa", 0, []string{"Ada Vale|12345", "A. Vale|12345", "|12345"}},
		{"an id that may be a filler", "name=name ref=id", "ab", 1, []string{"Ada Vale|12345", "Bo Finch|12345"}},
		{"an id that is a filler", "name=name ref=id", "abc", 0, sharing("99999")[:3]},
	} {
		t.Run(tc.name, tc.run)
	}
}
