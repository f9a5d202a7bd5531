package pgstore

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"

	"github.com/lib/pq"

	"github.com/stocktake/stocktake/catalog/internal/sqlstore"
)

// planning makes every query use its index, although a table that has just been
// loaded has no statistics to say that it should.
const planning = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0"

// tuning keeps packed values in their rows, and spares the server compressing them.
const tuning = `
ALTER TABLE @records ALTER fields SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
ALTER TABLE @postings ALTER data SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
ALTER TABLE @changes ALTER data SET STORAGE EXTERNAL;
ALTER TABLE @entries ALTER value SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);`

func dialect(options Options, copyIn, sharedPool bool) sqlstore.Dialect {
	d := sqlstore.Dialect{
		Driver:    "postgres",
		Prefix:    options.Schema + ".",
		Types:     []string{"{key}", "bigint PRIMARY KEY", "{bytes}", "bytea", "{clustered}", ""},
		Tuning:    tuning,
		BeginView: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + planning,
		// Under a stricter level the snapshot would date from before the wait for the lock.
		BeginUpdate: fmt.Sprintf("BEGIN ISOLATION LEVEL READ COMMITTED; %s; SET LOCAL lock_timeout = 0; "+
			"SET LOCAL idle_in_transaction_session_timeout = %d; %s",
			planning, max(1, options.IdleTimeout.Milliseconds()), nameWriter()),
		InNumbers:     inNumbers,
		InBytes:       inBytes,
		Contains:      "position(?::bytea IN %s) > 0",
		Literal:       appendLiteral,
		RowsPerInsert: 256,
		Copy:          copyIn,
	}
	// The server's queue is fair, but each writer in it keeps a connection from other catalogues.
	id := lockID("update", options.Schema)
	lock := fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", id)
	if sharedPool {
		d.TryLock = fmt.Sprintf("SELECT pg_try_advisory_xact_lock(%d)", id)
		d.AwaitLock = "SET LOCAL lock_timeout = 200; " + lock + "; SET LOCAL lock_timeout = 0"
		d.Busy = lockTimedOut
	} else {
		d.BeginUpdate += "; " + lock
	}
	return d
}

// serverError is an error of lib/pq or pgx.
type serverError interface {
	error
	SQLState() string
}

func lockTimedOut(err error) bool {
	e, ok := errors.AsType[serverError](err)
	return ok && e.SQLState() == "55P03"
}

// lockID gives each schema advisory locks of its own.
func lockID(purpose, schema string) int64 {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "stocktake %s %s", purpose, schema)
	return int64(hash.Sum64() >> 1)
}

// appendLiteral never meets users' text as text: the tables hold only numbers and bytes.
func appendLiteral(to []byte, value any) []byte {
	switch value := value.(type) {
	case int64:
		return strconv.AppendInt(to, value, 10)
	case []byte:
		return append(hex.AppendEncode(append(to, `E'\\x`...), value), '\'')
	}
	return append(to, pq.QuoteLiteral(fmt.Sprint(value))...)
}

// Lists travel as the text of an array, which every driver can send.

func inNumbers(list []int64) (test, arg string) {
	var text []byte
	for _, n := range list {
		text = strconv.AppendInt(append(text, ','), n, 10)
	}
	return "= ANY (?::bigint[])", "{" + string(text[1:]) + "}"
}

func inBytes(list [][]byte) (test, arg string) {
	var text []byte
	for _, value := range list {
		text = hex.AppendEncode(append(text, `,\\x`...), value)
	}
	return "= ANY (?::bytea[])", "{" + string(text[1:]) + "}"
}
