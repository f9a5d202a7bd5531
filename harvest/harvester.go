package harvest

import (
	"cmp"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/dispatch"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/harvesting"
	"github.com/stocktake/stocktake/internal/process"
	"github.com/stocktake/stocktake/internal/vault"
)

// Options configures a [Harvester]. Only Connectors is needed.
type Options struct {
	// Connectors are the kinds of system that it can read.
	Connectors connector.Set
	// Keyring encrypts the secrets of sources. With none they are never stored: they last
	// as long as the Harvester, and the program gives them again with PutSource.
	Keyring Keyring
	// Folders, unless nil, are the only ones whose files a source may read. A server sets it,
	// since those who manage sources need not own the machine.
	Folders []string
	// MemoryBudget is roughly how many bytes one pass, or one preview, may need. A larger
	// one is refused before anything is written. The default is 2 GiB.
	MemoryBudget int64
	// StallAfter is how long a run may be silent before it counts as stalled. The default
	// is twenty minutes.
	StallAfter time.Duration
	// Logger is told of runs, their passes and their failures. The default is the catalogue's.
	Logger *slog.Logger
	// TracerProvider, if set, gets a span for each run and each pass.
	TracerProvider trace.TracerProvider
}

// A Harvester manages the sources of a catalogue and runs them. It is safe for concurrent
// use, and no goroutine of its own outlives a call.
type Harvester struct {
	holder
	orders     *dispatch.Orders
	vault      *vault.Vault
	catalog    *catalog.Catalog
	core       *engine.Core
	connectors connector.Set
	options    Options
	sliceSize  int
	// build keeps what one program has read from standing in for what another would.
	build string

	// unstored holds, by label, an unstoredSecret for each that there is no keyring to encrypt.
	unstored sync.Map
	// unrecorded holds, by run id, each ending that the store could not take.
	unrecorded sync.Map
}

// holder lets the other packages of this module reach what is not public, by [harvesting.Of].
type holder = harvesting.Holder

// New returns a harvester that fills c.
func New(c *catalog.Catalog, options Options) *Harvester {
	options.MemoryBudget = cmp.Or(options.MemoryBudget, 2<<30)
	options.StallAfter = cmp.Or(options.StallAfter, 20*time.Minute)
	options.Logger = cmp.Or(options.Logger, c.Logger())
	if options.TracerProvider == nil {
		options.TracerProvider = noop.NewTracerProvider()
	}
	h := &Harvester{catalog: c, core: (*engine.Core)(c), connectors: options.Connectors, options: options}
	h.sliceSize = sliceSize
	h.build = process.Build()
	h.vault = vault.New[SecretKey](options.Keyring)
	h.orders = &dispatch.Orders{Core: h.core, Due: h.due, Work: h.work}
	h.holder = harvesting.Hold(harvesting.Parts{Vault: h.vault, Folders: options.Folders, Orders: h.orders})
	return h
}

// Catalog returns the catalogue that the harvester fills.
func (h *Harvester) Catalog() *catalog.Catalog { return h.catalog }

// Connectors describes the connectors that the harvester was given.
func (h *Harvester) Connectors() []connector.Description {
	descriptions := make([]connector.Description, len(h.connectors))
	for i, c := range h.connectors {
		descriptions[i] = c.Describe()
	}
	return descriptions
}
