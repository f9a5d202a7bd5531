package ssis_test

import (
	"io/fs"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/testkit/publicdata"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

// Their destinations map 33 columns. Four of those are given a variable or a constant.
func TestPublicPackages(t *testing.T) {
	snapshot := read(t, publicdata.Path(t, "etl", "ssis"))
	assert.Empty(t, snapshot.Coverage().Gaps())
	assert.Empty(t, snapshot.Warnings())
	sourced := map[[3]string]bool{}
	for item := range snapshot.Items(nil) {
		for _, link := range item.References {
			for _, pair := range link.Columns {
				if pair.To != "" {
					sourced[[3]string{item.Place.String(), link.To.Last(), pair.To}] = true
				}
			}
		}
	}
	assert.Len(t, sourced, 29)
	assert.Subset(t, facts(snapshot), []string{
		"Customer.CustomerID = StgCustomer.CustomerID",
		"Customer.FirstName > StgCustomer.FirstName",
		"DimDate.DateKey > FactCrime.DimDateKey",
		"UNCrime_typed.FileName > DimCrimeType.CrimeTypeName",
		"Person.BusinessEntityID > ResolvedClient.BusinessEntityID",
		"Person.LastName ? ResolvedClient",
	})
}

// Before 2014 a class is a GUID, so the properties that the designer saves must be enough to tell it.
func TestPublicPackagesWithoutTheNamesOfTheirClasses(t *testing.T) {
	from, dir := publicdata.Path(t, "etl", "ssis"), t.TempDir()
	class := regexp.MustCompile(`componentClassID="[^"]*"`)
	require.NoError(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text := class.ReplaceAllString(content(t, from, name), `componentClassID="{0}"`)
			testfiles.Write(t, dir, map[string]string{name: text})
		}
		return err
	}))
	snapshot := read(t, dir)
	assert.Empty(t, snapshot.Warnings())
	assert.ElementsMatch(t, facts(read(t, from)), facts(snapshot))
}
