package main

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

func TestNoSecretIsEverSeenAgain(t *testing.T) {
	eachStore(t, func(t *testing.T, store string) {
		const right, wrong, hookPath = "right-Kq81xw", "wrong-Zp55vd", "hook-Mn27tb"
		db := pgtest.Shared(t).NewDatabase(t)
		login := "login_" + db.Name
		db.Exec(t, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; CREATE TABLE orders (id int)", login, right))
		receiver := httptest.NewServer(http.NotFoundHandler())
		defer receiver.Close()

		oldKey, newKey := os.Getenv("STOCKTAKE_KEY"), harvest.NewSecretKey().Encode()
		d := launch(t, "--store", store, "--log-level", "debug").ready()
		d.addSource("events", "openlineage:")
		secrets := []string{
			right, wrong, hookPath, oldKey, newKey, db.Server.Password, d.token,
			decode[struct{ Token string }](t, d.do("POST /tokens", `{"user":"admin"}`)).Token,
			decode[struct{ Key string }](t, d.do("POST /sources/events/key", "")).Key,
			decode[struct{ Secret string }](t, d.do("POST /webhooks", `{"url":"`+receiver.URL+"/"+hookPath+`"}`)).Secret,
		}
		d.answers.Reset() // those were shown once, as they must be

		d.addSource("shop", db.Server.URLAs(login, wrong, db.Name))
		for _, action := range []string{"test", "preview", "snapshot", "analyze"} {
			_, answer := d.try("POST /sources/shop/"+action, "")
			assert.Contains(t, answer, "password", action)
		}
		assert.Equal(t, harvest.Failed, d.sync("shop").State)
		d.do("PATCH /sources/shop", `{"secrets":{"password":"`+right+`"}}`)
		for _, action := range []string{"test", "preview", "snapshot", "analyze"} {
			d.do("POST /sources/shop/"+action, "")
		}
		assert.Equal(t, harvest.Succeeded, d.sync("shop").State)
		eventually(t, "a delivery fails", func() bool { return strings.Contains(d.do("GET /webhooks", ""), `"error"`) })
		d.shutDown()

		// The key is rotated, and the old one is no longer needed.
		seen := map[string]string{"responses": d.answers.String(), "log": d.read(d.stderr)}
		for _, keys := range []string{newKey + "," + oldKey, newKey} {
			t.Setenv("STOCKTAKE_KEY", keys)
			next := launch(t, "--store", store, "--log-level", "debug").ready()
			next.token = d.token
			next.do("POST /sources/shop/test", "")
			next.do("POST /secrets/reseal", "")
			for _, path := range []string{"sources", "sources/shop", "sources/shop/grants", "sources/events/grants", "runs", "activity", "tokens", "changes"} {
				next.do("GET /"+path, "")
			}
			seen["export"] += withEntriesDecoded(t, next.do("GET /export", ""))
			seen["store"] += storeBytes(t, store)
			next.shutDown()
			seen["responses"] += next.answers.String()
			seen["log"] += next.read(next.stderr) + next.read(next.stdout)
		}
		holds := func(text, part string) bool {
			return strings.Contains(text, part) || strings.Contains(text, hex.EncodeToString([]byte(part))) ||
				strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(part)))
		}
		for where, text := range seen {
			require.True(t, holds(text, login), "what is no secret is found in the %s", where)
			for i, secret := range secrets {
				assert.False(t, holds(text, secret), "secret %d is in the %s", i, where)
			}
		}
	})
}

func withEntriesDecoded(t *testing.T, export string) string {
	for text := range strings.Lines(export) {
		var line struct{ Entry struct{ Value []byte } }
		require.NoError(t, json.Unmarshal([]byte(text), &line))
		export += string(line.Entry.Value)
	}
	return export
}

// storeBytes returns a SQLite file with its log, or a dump of a PostgreSQL database.
func storeBytes(t *testing.T, store string) (all string) {
	if strings.HasPrefix(store, "postgres") {
		dump, err := exec.Command(filepath.Join(pgtest.Shared(t).BinDir, "pg_dump"), store).Output()
		require.NoError(t, err)
		return string(dump)
	}
	files, err := filepath.Glob(store + "*")
	require.NoError(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		all += string(data)
	}
	return all
}
