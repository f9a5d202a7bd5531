package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"stocktake": main}) }

// TestScripts runs the transcripts. $SILENT is an address that takes connections and never
// answers, and $CLOSED one that refuses them.
func TestScripts(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { silent.Close() })
	testscript.Run(t, params("testdata", func(env *testscript.Env) {
		env.Setenv("SILENT", silent.Addr().String())
		env.Setenv("CLOSED", "127.0.0.1:1")
	}))
}

// TestPostgres gives each transcript two databases: $SOURCE, which is called $DB, and $STORE.
func TestPostgres(t *testing.T) {
	server := pgtest.Fresh(t, "fsync=off")
	p := params("testdata/postgres", func(env *testscript.Env) {
		source, store := server.NewDatabase(t), server.NewDatabase(t)
		env.Setenv("SOURCE", source.URL())
		env.Setenv("DB", source.Name)
		env.Setenv("STORE", store.URL())
		env.Setenv("STORE_DB", store.Name)
		env.Setenv("ADDRESS", "127.0.0.1:"+strconv.Itoa(server.Port))
		env.Setenv("PASSWORD", server.Password)
	})
	p.Cmds["psql"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(server.Exec(context.Background(), args[0], args[1]))
	}
	testscript.Run(t, p)
}

func params(dir string, setup func(*testscript.Env)) testscript.Params {
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
				env.Setenv(name, home)
			}
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			setup(env)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "refuses": refuses, "objects": objects, "await": await, "sqlite": sqlite, "nowhere": nowhere,
		},
	}
}

// exits STATUS ARGS... runs stocktake, which must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec("stocktake", args[1:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// refuses STATUS PATTERN ARGS... runs stocktake, which must print nothing but one line of error
// that matches. Every password in the transcripts holds "hunter".
func refuses(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{args[0]}, args[2:]...))
	message := ts.ReadFile("stderr")
	if !regexp.MustCompile(`\Astocktake: .*`+args[1]+`.*\n\z`).MatchString(message) || ts.ReadFile("stdout") != "" {
		ts.Fatalf("want nothing but one line of error that matches %q", args[1])
	}
	if strings.Contains(message, "hunter") {
		ts.Fatalf("the error holds a password")
	}
}

// objects COUNT FIELD... checks that stdout is so many lines of JSON, in which no such field is absent or null.
func objects(ts *testscript.TestScript, _ bool, args []string) {
	count := 0
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		var object map[string]any
		ts.Check(json.Unmarshal([]byte(line), &object))
		for _, field := range args[1:] {
			if object[field] == nil {
				ts.Fatalf("no field %s in %s", field, line)
			}
		}
		count++
	}
	if strconv.Itoa(count) != args[0] {
		ts.Fatalf("%d objects, want %s", count, args[0])
	}
}

// await TEXT ARGS... runs stocktake until it prints the text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if ts.Exec("stocktake", args[1:]...) == nil && strings.Contains(ts.ReadFile("stdout"), args[0]) {
			return
		}
	}
	ts.Fatalf("it never printed %q", args[0])
}

// sqlite FILE SQL runs statements in a database.
func sqlite(ts *testscript.TestScript, _ bool, args []string) {
	db, err := sql.Open("sqlite", ts.MkAbs(args[0]))
	ts.Check(err)
	defer db.Close()
	_, err = db.Exec(args[1])
	ts.Check(err)
}

// nowhere TEXT checks that neither the last output nor any file holds the text.
func nowhere(ts *testscript.TestScript, _ bool, args []string) {
	if strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), args[0]) {
		ts.Fatalf("it is in the output")
	}
	ts.Check(filepath.WalkDir(ts.MkAbs("."), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(args[0])) {
			ts.Fatalf("it is in %s", path)
		}
		return err
	}))
}
