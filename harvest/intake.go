package harvest

import (
	"context"
	"crypto/rand"
	"strconv"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

// Passive reports whether the source is sent events, and so has nothing to sync.
func (s Source) Passive() bool { return s.Connector == openlineage.ConnectorName }

// Intake returns a new intake for the events of the OpenLineage sources. Close it after use.
func (h *Harvester) Intake(options openlineage.Options) *openlineage.Intake {
	return openlineage.New(h.Catalog(), passiveSources{}, options)
}

// An intakeKey is all that is kept of a key.
type intakeKey struct {
	Hash []byte `json:"hash"`
	Made Stamp  `json:"made"`
	// Source is when the source was created: one that is added again under its code has no key.
	Source time.Time `json:"source"`
}

const intakeKeys = engine.Shelf[intakeKey]("intake-keys/")

// intakeKeyPrefix starts every intake key, which tells one from a token.
const intakeKeyPrefix = "stk_intake_"

// NewIntakeKey makes the key with which producers send events to an OpenLineage source. It cannot
// be read again. The key that the source had stops at once, in every process.
func (h *Harvester) NewIntakeKey(ctx context.Context, code string) (string, error) {
	key := intakeKeyPrefix + rand.Text()
	err := h.core.Write(ctx, catalog.ManageSources, func(tx *engine.Tx) error {
		source, _, err := loadPassive(ctx, tx, code)
		if err != nil {
			return err
		}
		hash := openlineage.HashKey(key)
		tx.Audit("source.key", code, "a new intake key")
		return intakeKeys.Put(tx, code, intakeKey{Hash: hash[:], Made: Stamp{At: tx.Now, By: tx.Actor}, Source: source.Created.At})
	})
	if err != nil {
		return "", err
	}
	return key, nil
}

// IntakeKeyMade says when the key of an OpenLineage source was made. It is zero if there is none.
func (h *Harvester) IntakeKeyMade(ctx context.Context, code string) (made Stamp, err error) {
	err = h.core.Read(ctx, catalog.OpenSources, func(v *engine.View) error {
		_, key, err := loadPassive(ctx, v, code)
		made = key.Made
		return err
	})
	return made, err
}

func loadPassive(ctx context.Context, from store.EntryReader, code string) (Source, intakeKey, error) {
	source, err := loadSource(ctx, from, code)
	if err != nil {
		return Source{}, intakeKey{}, err
	}
	if !source.Passive() {
		return Source{}, intakeKey{}, catalog.Errorf(catalog.ErrInvalid,
			"source %s is read by its %s connector and takes no events: add a source with the URL openlineage:", code, source.Connector)
	}
	key, _, err := intakeKeys.Get(ctx, from, code)
	if !key.Source.Equal(source.Created.At) {
		key = intakeKey{}
	}
	return source.Source, key, err
}

type passiveSources struct{}

func (passiveSources) Source(ctx context.Context, state store.EntryReader, code string) (openlineage.Source, error) {
	stored, key, err := loadPassive(ctx, state, code)
	source := openlineage.Source{Code: stored.Code, System: stored.System, Name: stored.Name}
	copy(source.KeyHash[:], key.Hash)
	// What is no number keeps every run.
	if days, err := strconv.ParseUint(stored.Settings[openlineage.SettingKeepDays], 10, 16); err == nil {
		source.KeepDays = int(days)
	}
	return source, err
}

func (p passiveSources) All(ctx context.Context, state store.EntryReader) (all []openlineage.Source, err error) {
	stored, err := sources.All(ctx, state)
	for i := 0; err == nil && i < len(stored); i++ {
		if stored[i].Passive() {
			var source openlineage.Source
			source, err = p.Source(ctx, state, stored[i].Code)
			all = append(all, source)
		}
	}
	return all, err
}
