package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

// asDaemon makes the test binary be stocktaked.
const asDaemon = "STOCKTAKED_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asDaemon) != "" {
		main()
	}
	pgtest.Main(m)
}

// A daemon is a real stocktaked process.
type daemon struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr string // files
	url, token     string
	client         *http.Client
	// answers holds every response, headers included.
	answers bytes.Buffer
}

// isolate keeps the processes that a test starts from the user's store and key.
func isolate(t testing.TB) {
	t.Setenv("STOCKTAKE_STORE", "")
	t.Setenv("STOCKTAKE_KEY", harvest.NewSecretKey().Encode())
}

// launch starts a daemon on a free port, without waiting for it.
func launch(t testing.TB, args ...string) *daemon {
	dir := t.TempDir()
	d := &daemon{t: t, stdout: filepath.Join(dir, "stdout"), stderr: filepath.Join(dir, "stderr"), client: &http.Client{Transport: &http.Transport{}}}
	d.cmd = exec.Command(os.Args[0], append([]string{"--listen", "127.0.0.1:0"}, args...)...)
	d.cmd.Env = append(os.Environ(), asDaemon+"=1")
	for path, stream := range map[string]*io.Writer{d.stdout: &d.cmd.Stdout, d.stderr: &d.cmd.Stderr} {
		file, err := os.Create(path)
		require.NoError(t, err)
		defer file.Close()
		*stream = file
	}
	require.NoError(t, d.cmd.Start())
	t.Cleanup(func() {
		d.kill()
		if t.Failed() {
			t.Log(d.read(d.stderr))
		}
	})
	return d
}

func (d *daemon) ready() *daemon {
	eventually(d.t, "the server listens", func() bool { return strings.Contains(d.read(d.stdout), "Listening on") })
	d.url, d.token = regexp.MustCompile(`https?://\S+`).FindString(d.read(d.stdout)), regexp.MustCompile(`stk_\S+`).FindString(d.read(d.stdout))
	return d
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(end), "waited in vain until %s", what)
	}
}

func (d *daemon) read(path string) string {
	text, err := os.ReadFile(path)
	require.NoError(d.t, err)
	return string(text)
}

func (d *daemon) kill() {
	_, _ = d.cmd.Process.Kill(), d.cmd.Wait() // it may have ended already
}

func (d *daemon) shutDown() {
	require.NoError(d.t, d.cmd.Process.Signal(syscall.SIGTERM))
	require.NoError(d.t, d.cmd.Wait())
}

// try sends a request, such as "GET /assets", with the daemon's token.
func (d *daemon) try(route, body string) (status int, answer string) {
	d.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.url+"/api/v1"+path, strings.NewReader(body))
	require.NoError(d.t, err)
	request.Header.Set("Authorization", "Bearer "+d.token)
	response, err := d.client.Do(request)
	require.NoError(d.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(d.t, err)
	fmt.Fprintln(&d.answers, response.Header, string(text))
	return response.StatusCode, string(text)
}

// do is try for a request that must succeed.
func (d *daemon) do(route, body string) string {
	d.t.Helper()
	status, answer := d.try(route, body)
	require.Less(d.t, status, 300, "%s: %s", route, answer)
	return answer
}

func (d *daemon) addSource(code, url string) {
	d.t.Helper()
	d.do("POST /sources", fmt.Sprintf(`{"code":%q,"url":%q}`, code, url))
}

// sync returns the run once it has ended.
func (d *daemon) sync(code string) harvest.Run {
	d.t.Helper()
	id := decode[harvest.Run](d.t, d.do("POST /sources/"+code+"/sync", "")).ID.String()
	d.do("GET /runs/"+id+"/events", "")
	return decode[harvest.Run](d.t, d.do("GET /runs/"+id, ""))
}

// runs returns the latest thousand, newest first.
func (d *daemon) runs() []harvest.Run {
	return decode[struct{ Items []harvest.Run }](d.t, d.do("GET /runs?limit=1000", "")).Items
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// eachStore runs a test on a new SQLite file, and on a new PostgreSQL database.
func eachStore(t *testing.T, test func(t *testing.T, store string)) {
	isolate(t)
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "stocktake.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.Shared(t).NewDatabase(t).URL()) })
}
