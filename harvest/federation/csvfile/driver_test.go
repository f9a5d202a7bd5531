package csvfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/csvfile"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

func scan(t *testing.T, text, query, cursor string) (federation.Page, error) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	config, err := csvfile.New().Parse("csv:" + path + query)
	require.NoError(t, err)
	session, err := csvfile.New().Open(t.Context(), federation.Table{Config: config, IDColumn: "id", Columns: []federation.Column{
		{Name: "birth_date", Field: record.Field{Name: "born", Type: record.Date}}, {Name: "tel", Field: record.Field{Name: "phone", Key: "phone"}},
	}})
	if err != nil {
		return federation.Page{}, err
	}
	return session.Scan(t.Context(), cursor, 2)
}

func TestAFileAsASpreadsheetSavesIt(t *testing.T) {
	const text = "\ufeffCustomers\r\n\r\nID;Birth Date;Tel\r\nc;;\r\nb;25/11/1984;4.47701E+11\r\na;01/02/1990;555 0100\r\n"
	page, err := scan(t, text, "", "")
	require.NoError(t, err)
	assert.Equal(t, []federation.Row{
		{ID: "a", Values: record.Values{"born": "1990-02-01", "phone": "555 0100"}}, {ID: "b", Values: record.Values{"born": "1984-11-25"}},
	}, page.Rows)
	assert.Contains(t, page.Warnings[0], `line 5: tel "…" was rounded`)

	page, err = scan(t, text, "", page.Next)
	require.NoError(t, err)
	assert.Equal(t, "c", page.Rows[0].ID)
	assert.Empty(t, page.Next)
}

func TestAnAmbiguousDateIsNotGuessed(t *testing.T) {
	for query, want := range map[string]string{"": "01/02/1990", "?date-order=mdy": "1990-01-02"} {
		page, err := scan(t, "id,birth_date,tel\n1,01/02/1990,\n", query, "")
		require.NoError(t, err)
		assert.Equal(t, want, page.Rows[0].Values["born"])
	}
}

func TestErrorsHoldNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"id,birth_date,tel\nAshgrove,,\nAshgrove,,\n": "line 3",
		"Ashgrove,1990-02-01,555\n":                   `no column "id"`,
		"id,tel\nAshgrove,555\n":                      `"birth_date"`,
	} {
		_, err := scan(t, text, "", "")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "Ashgrove")
	}
}
