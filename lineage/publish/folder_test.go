package publish_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/lineage/publish"
)

// dictionaryOf has tables, each given as schema.table.
func dictionaryOf(t *testing.T, format publish.Format, tables ...string) *publish.Dictionary {
	var specs []catalog.AssetSpec
	for _, table := range tables {
		specs = append(specs,
			catalog.AssetSpec{Key: catalog.KeyIn("s", strings.Split(table, ".")), Kind: catalog.KindTable})
	}
	return read(t, put(t, specs...), catalog.Key{"s"}, format)
}

func writeDir(t *testing.T, d *publish.Dictionary, dir string, options publish.DirOptions) publish.Report {
	report, err := d.WriteDir(t.Context(), dir, options)
	require.NoError(t, err)
	return report
}

func onDisk(t *testing.T, dir string) files {
	all := files{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(dir, path))
			all[path] = string(content)
		}
		return err
	}))
	return all
}

func save(t *testing.T, dir, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
}

func TestAFolderFollowsTheCatalogue(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "docs")
	first, second := dictionaryOf(t, publish.Markdown, "p.a", "p.b", "q.c"),
		dictionaryOf(t, publish.Markdown, "p.a", "p.d")
	assert.Len(t, writeDir(t, first, dir, publish.DirOptions{DryRun: true}).Added, 6)
	assert.NoDirExists(t, dir)
	writeDir(t, first, dir, publish.DirOptions{})
	assert.Equal(t, filesOf(t, first), onDisk(t, dir))

	long := time.Now().Add(-time.Hour).Truncate(time.Second)
	require.NoError(t, os.Chtimes(filepath.Join(dir, "p/a.md"), long, long))
	want := publish.Report{
		Added: []string{"p/d.md"}, Changed: []string{"README.md", "p/README.md"},
		Removed: []string{"p/b.md", "q/README.md", "q/c.md"}, Unchanged: 1,
	}
	assert.Equal(t, want, writeDir(t, second, dir, publish.DirOptions{DryRun: true}))
	assert.Equal(t, filesOf(t, first), onDisk(t, dir))
	assert.Empty(t, writeDir(t, second, dir, publish.DirOptions{DryRun: true, Keep: true}).Removed)
	assert.Equal(t, want, writeDir(t, second, dir, publish.DirOptions{}))
	assert.Equal(t, filesOf(t, second), onDisk(t, dir))
	assert.NoDirExists(t, filepath.Join(dir, "q"))
	info, err := os.Stat(filepath.Join(dir, "p/a.md"))
	require.NoError(t, err)
	assert.True(t, info.ModTime().Equal(long))
}

func TestOtherPeoplesFilesStay(t *testing.T) {
	dir := t.TempDir()
	first := dictionaryOf(t, publish.Markdown, "p.a", "q.b", "q.c")
	writeDir(t, first, dir, publish.DirOptions{})
	writeDir(t, first, filepath.Join(dir, "nested"), publish.DirOptions{})
	writeDir(t, dictionaryOf(t, publish.HTML, "q.b"), dir, publish.DirOptions{})
	save(t, dir, "q/copy.md", filesOf(t, first)["q/b.md"])
	save(t, dir, "q/c.md", "Written again by hand")
	save(t, dir, "q/empty.md", "")
	want := onDisk(t, dir)
	second := dictionaryOf(t, publish.Markdown, "p.a")
	assert.Equal(t, []string{"q/README.md", "q/b.md"}, writeDir(t, second, dir, publish.DirOptions{}).Removed)
	delete(want, "q/README.md")
	delete(want, "q/b.md")
	want["README.md"] = filesOf(t, second)["README.md"]
	assert.Equal(t, want, onDisk(t, dir))
}

func TestWhatIsInTheWayStopsEverything(t *testing.T) {
	elsewhere := t.TempDir()
	for name, obstruct := range map[string]func(dir string){
		"a page":            func(dir string) { save(t, dir, "README.md", "# Our project") },
		"a file for folder": func(dir string) { save(t, dir, "p", "notes") },
		"a folder for file": func(dir string) { save(t, dir, "p/a.md/notes", "notes") },
		"a link": func(dir string) {
			if os.Symlink(elsewhere, filepath.Join(dir, "p")) != nil { // Windows may allow none
				save(t, dir, "p", "")
			}
		},
	} {
		dir := t.TempDir()
		obstruct(dir)
		before := onDisk(t, dir)
		_, err := dictionaryOf(t, publish.Markdown, "p.a", "q.b").WriteDir(t.Context(), dir, publish.DirOptions{})
		require.ErrorIs(t, err, catalog.ErrConflict, name)
		assert.Equal(t, before, onDisk(t, dir), name)
	}
	assert.Empty(t, onDisk(t, elsewhere))
}

func TestPagesAsGitAndEditorsLeaveThem(t *testing.T) {
	dir, d := t.TempDir(), dictionaryOf(t, publish.Markdown, "p.a", "p.b")
	pages := filesOf(t, d)
	save(t, dir, "README.md", strings.ReplaceAll(pages["README.md"], "\n", "\r\n"))
	save(t, dir, "p/README.md", "\ufeff"+pages["p/README.md"])
	save(t, dir, "p/a.md", pages["p/a.md"]+"An edit\n")
	save(t, dir, "p/b.md", "")
	want := publish.Report{Changed: []string{"p/README.md", "p/a.md", "p/b.md"}, Unchanged: 1}
	assert.Equal(t, want, writeDir(t, d, dir, publish.DirOptions{}))
}
