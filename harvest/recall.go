package harvest

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

// savedReadings holds the last reading of each container in parts, under its source's code, a digest
// of its name, and the number of the part. It says what the source showed and nothing of the
// catalogue, so it may be written or lost at any time.
const savedReadings = engine.Cache + "readings/"

// A recaller is a live source that is spared what it can prove to be as it was. The snapshots that it
// fills are those that a full read would give, so the passes know nothing of it.
type recaller struct {
	r         *runner
	connector connector.Connector
	config    connector.Config
	conn      *connector.Conn // nil until it is needed
	origin    catalog.Origin

	// version is that of the whole source, if its connector gives one.
	version string
	// trusting is set if earlier readings may be recalled.
	trusting bool
	swept    bool
	// ahead, unless nil, is the last reading of the first container.
	ahead *savedReading
}

// A savedReading is the stored parts of a container's reading, and that reading if it may be recalled from.
type savedReading struct {
	container string
	parts     [][]byte
	saved     *snapshot.Saved
}

func (r *runner) newRecaller(ctx context.Context) (c *recaller, err error) {
	c = &recaller{r: r}
	if c.connector, c.config, err = r.h.access(r.source); err != nil {
		return nil, err
	}
	if c.keeps() {
		c.version = c.currentVersion(ctx)
		if c.trusting, err = r.mayRecall(ctx); err != nil {
			return nil, err
		}
	}
	if c.version != "" {
		listing, err := c.load(ctx, "")
		if err != nil {
			return nil, err
		}
		if listing.saved != nil && listing.saved.Has(nil, c.version) {
			c.origin = listing.saved.Origin
			return c, nil
		}
	}
	if err := c.connect(ctx); err != nil {
		c.close(ctx)
		return nil, err
	}
	return c, nil
}

// keeps reports whether the run reads each container alone, and as other runs do.
func (c *recaller) keeps() bool { return len(c.r.options.Only) == 0 && !c.r.source.OnePass }

func (r *runner) mayRecall(ctx context.Context) (may bool, err error) {
	if r.options.Full {
		return false, nil
	}
	err = r.look(ctx, func(v *engine.View) error {
		may, err = r.patternsHold(ctx, v)
		return err
	})
	return may, err
}

// currentVersion is empty where there is no proof. Opening the source will report what went wrong.
func (c *recaller) currentVersion(ctx context.Context) string {
	versioner, ok := c.connector.(connector.Versioner)
	if !ok {
		return ""
	}
	config, err := c.connector.Describe().Complete(c.config)
	if err != nil {
		return ""
	}
	version, err := versioner.Version(ctx, config)
	if err != nil {
		return ""
	}
	return version
}

func (c *recaller) connect(ctx context.Context) (err error) {
	if c.conn != nil {
		return nil
	}
	if c.conn, err = connector.Open(ctx, c.connector, c.config); err != nil {
		return err
	}
	c.origin = c.conn.Origin()
	if c.version != "" && c.version != c.currentVersion(ctx) {
		c.version = "" // it changed while it was being read
	}
	if c.r.options.Full {
		return nil
	}
	return c.r.h.loadMemos(ctx, c.r.source.Code, c.conn)
}

func (c *recaller) close(ctx context.Context) {
	if c.conn != nil {
		c.r.h.saveMemos(ctx, c.r.source.Code, c.conn)
		c.conn.Close()
	}
}

func (c *recaller) Origin() catalog.Origin { return c.origin }

func (c *recaller) Containers(ctx context.Context, into *catalog.Snapshot) error {
	list := func() error {
		filter := into.Filter().String()
		err := c.conn.Containers(ctx, into)
		if into.Filter().String() != filter {
			c.version = "" // a recalled reading would not narrow the run
		}
		return err
	}
	var err error
	if c.version != "" {
		err = c.fill(ctx, nil, into, list)
	} else {
		err = list()
	}
	if err != nil || c.swept || !c.keeps() || c.r.first {
		return err
	}
	c.swept = true
	// Once the passes begin the catalogue is being loaded too, and this would wait for a second connection.
	if containers := into.Root().Children(); len(containers) > 0 {
		if c.ahead, err = c.load(ctx, containers[0].Name); err != nil {
			return err
		}
	}
	return c.sweep(ctx, into)
}

func (c *recaller) Read(ctx context.Context, container string, into *catalog.Snapshot) error {
	read := func() error { return c.conn.Read(ctx, container, into) }
	// A first sync has the most to do, and may be the only one, so it asks a server for no versions.
	if !c.keeps() || c.r.first && c.version == "" {
		return read()
	}
	return c.fill(ctx, scope.Place{container}, into, read)
}

// fill recalls or reads the list of containers, or one of them, and leaves what is new to be saved.
func (c *recaller) fill(ctx context.Context, place scope.Place, into *catalog.Snapshot, read func() error) error {
	container := strings.Join(place, "")
	last, err := c.load(ctx, container)
	if err != nil {
		return err
	}
	into.Follow(last.saved)
	if !into.Recall(place, c.version) {
		if err := c.connect(ctx); err != nil {
			return err
		}
		if err := read(); err != nil {
			return err
		}
		into.Keep(place, c.version)
	}
	if container != "" {
		c.r.recalled += into.Recalled()
	}
	parts, stored := into.Save(c.key(container)), last.parts
	if parts == nil && (into.Recalled() > 0 || len(stored) == 0) {
		return nil
	}
	for i := range max(len(parts), len(stored)) {
		switch key := c.prefix(container) + catalog.Serial(i).Sortable(); {
		case i >= len(parts):
			c.r.unsaved = append(c.r.unsaved, catalog.Entry{Key: key})
		case i >= len(stored) || !bytes.Equal(parts[i], stored[i]):
			c.r.unsaved = append(c.r.unsaved, catalog.Entry{Key: key, Value: parts[i]})
		}
	}
	return nil
}

func setAll(tx *engine.Tx, entries []catalog.Entry) {
	for _, entry := range entries {
		tx.Set(entry.Key, entry.Value)
	}
}

func (c *recaller) prefix(container string) string {
	return savedReadings + c.r.source.Code + "/" + strconv.FormatUint(xxh3.HashString(container), 36) + "/"
}

// key stands for all that shapes a reading, apart from what the source holds.
func (c *recaller) key(container string) string {
	source := c.r.source
	parts := []any{c.r.h.build, container, source.reach(), source.Changed.At, c.r.h.options.MemoryBudget}
	if container != "" { // the list of containers is where a closed source's origin is found
		parts = append(parts, c.origin)
	}
	key, _ := json.Marshal(parts) // all of them encode
	return string(key)
}

func (c *recaller) load(ctx context.Context, container string) (*savedReading, error) {
	last := c.ahead
	if c.ahead = nil; last != nil && last.container == container {
		return last, nil
	}
	last = &savedReading{container: container}
	err := c.r.h.core.View(ctx, func(v *engine.View) error {
		entries, err := v.Entries(ctx, catalog.EntryQuery{Prefix: c.prefix(container)})
		for _, entry := range entries {
			last.parts = append(last.parts, entry.Value)
		}
		return err
	})
	if err == nil && c.trusting {
		last.saved, _ = snapshot.Load(c.key(container), last.parts) // one that does not fit is replaced
	}
	return last, err
}

// sweep drops the readings of containers that are no longer listed.
func (c *recaller) sweep(ctx context.Context, listing *catalog.Snapshot) error {
	wanted := map[string]bool{c.prefix(""): true}
	for container := range listing.Root().All() {
		wanted[c.prefix(container.Name)] = true
	}
	return c.r.h.core.View(ctx, func(v *engine.View) error {
		all, err := v.Entries(ctx, catalog.EntryQuery{Prefix: savedReadings + c.r.source.Code + "/", KeysOnly: true})
		for _, entry := range all {
			if !wanted[entry.Key[:strings.LastIndexByte(entry.Key, '/')+1]] {
				c.r.unsaved = append(c.r.unsaved, catalog.Entry{Key: entry.Key})
			}
		}
		return err
	})
}
