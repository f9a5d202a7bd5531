package file

import (
	"cmp"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/snapshot"
)

type session struct {
	*snapshot.Replay
	origin catalog.Origin
}

func newSession(snapshot *catalog.Snapshot) session {
	// The server is the system behind the file, whatever the file is called. Where
	// the file names none, all else that it says of that system stands in.
	origin := snapshot.Origin
	marks := []string{scheme, origin.Technology}
	for _, address := range origin.Addresses {
		marks = append(marks, address.String())
	}
	origin.Server = cmp.Or(origin.Server, strings.TrimSpace(strings.Join(marks, " ")))
	return session{Replay: snapshot.Replay(), origin: origin}
}

func (s session) Origin() catalog.Origin { return s.origin }

func (session) Close() error { return nil }
