package index

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func wordsOf(text string) (words []string) {
	new(Splitter).Split(text, func(word, _ []byte) { words = append(words, string(word)) })
	return words
}

func TestSplitWords(t *testing.T) {
	for text, want := range map[string]string{
		"order_items":           "order items",
		"orderItemID":           "order item id",
		"HTTPServer2go":         "http server 2 go",
		"userIDs":               "user ids",
		"ORDERS":                "orders",
		"Crème-BRÛLÉE":          "creme brulee",
		"Cre\u0300me":           "creme",
		"Straße Łódź":           "strasse lodz",
		"ΟΔΌΣ οδός":             "οδοσ οδοσ",
		"İstanbul ıspanak":      "istanbul ispanak",
		"ｆｕｌｌ ﬁt":               "full fit",
		"顧客番号id":                "顧客 客番 番号 号 id",
		"हिन्दी":                "हिन्दी",
		"a\x00b\xffc":           "a b c",
		`"%*" (-)`:              "",
		strings.Repeat("x", 99): strings.Repeat("x", maxWord),
	} {
		assert.Equal(t, want, strings.Join(wordsOf(text), " "), text)
	}
}
