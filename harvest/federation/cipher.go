package federation

import (
	"context"
	"crypto/aes"
	stdcipher "crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/wire"
)

// dataKeyLabel names the data key in the harvester's vault. Rotating the keyring seals that one
// secret again, rather than every link.
const dataKeyLabel = "federation/key"

// A cipher encrypts entries, and hides the ids of rows in their keys.
type cipher struct {
	aead    stdcipher.AEAD
	nameKey []byte
}

const dataKeyBytes = 64

func isLocked(err error) bool { return errors.Is(err, harvest.ErrLocked) }

// ensureDataKey stores a data key, unless there is one that opens or that adaptors have used.
func (h *Hub) ensureDataKey(ctx context.Context, tx *engine.Tx) error {
	if _, err := h.loadCipher(ctx, tx); !isLocked(err) {
		return err
	}
	if some, err := adaptors.List(ctx, tx, catalog.EntryQuery{Limit: 1}); err != nil || len(some) > 0 {
		return err
	}
	return h.newDataKey(tx)
}

func (h *Hub) newDataKey(tx *engine.Tx) error {
	key := make([]byte, dataKeyBytes)
	rand.Read(key)
	if err := h.shared.Vault.Put(tx, dataKeyLabel, connector.Secret(hex.EncodeToString(key))); err != nil {
		return fmt.Errorf("records are stored only encrypted: %w", err)
	}
	return nil
}

// loadCipher reads the key for each transaction, since another process may have reset the records.
func (h *Hub) loadCipher(ctx context.Context, from store.EntryReader) (*cipher, error) {
	secret, err := h.shared.Vault.Get(ctx, from, dataKeyLabel)
	key, _ := hex.DecodeString(string(secret)) // its length tells
	if err == nil && len(key) != dataKeyBytes {
		err = catalog.Errorf(harvest.ErrLocked, "it is not in the store")
	}
	if isLocked(err) {
		return nil, catalog.Errorf(catalog.ErrConflict,
			"the key to the records cannot be read: %w; put the key back or, if it is lost for good, reset the records", err)
	} else if err != nil {
		return nil, err
	}
	return newCipher(key), nil
}

func newCipher(key []byte) *cipher {
	block, _ := aes.NewCipher(key[:32])               // 32 bytes is a valid size
	aead, _ := stdcipher.NewGCMWithRandomNonce(block) // and the block is AES
	return &cipher{aead: aead, nameKey: key[32:]}
}

// layout numbers the way that what is sealed is packed. It comes first, so that a later one can differ.
const layout = 1

// seal ties the ciphertext to its entry's key, so that it cannot be moved to another.
func (c *cipher) seal(key string, write func(*wire.Writer)) []byte {
	return c.aead.Seal(nil, nil, wire.Pack(func(w *wire.Writer) { w.Uint(layout); write(w) }), []byte(key))
}

func (c *cipher) open(entry catalog.Entry, read func(*wire.Reader)) error {
	plain, err := c.aead.Open(nil, nil, entry.Value, []byte(entry.Key))
	found := uint64(layout)
	if err == nil {
		err = wire.Unpack(plain, func(r *wire.Reader) {
			if found = r.Uint(); found == layout {
				read(r)
			}
		})
	}
	if found > layout {
		return fmt.Errorf("entry %s was written by a later version of Stocktake: upgrade this one", entry.Key)
	}
	if err != nil {
		return fmt.Errorf("entry %s is damaged: %w", entry.Key, err)
	}
	return nil
}

// namer returns the function that gives the rows of an adaptor their link ids.
func (c *cipher) namer(adaptor string) func(row string) record.RowLinkID {
	mac, sum := hmac.New(sha256.New, c.nameKey), make([]byte, 0, sha256.Size)
	return func(row string) record.RowLinkID {
		mac.Reset()
		mac.Write([]byte(adaptor + "\x00" + row))
		return record.RowLinkID(adaptor + "." + hex.EncodeToString(mac.Sum(sum)[:12]))
	}
}

// marker returns the function that marks the values of a domain's key fields.
func (c *cipher) marker(domain string) func(field, value string) mark {
	mac, sum := hmac.New(sha256.New, c.nameKey), make([]byte, 0, sha256.Size)
	return func(field, value string) mark {
		mac.Reset()
		mac.Write([]byte(domain + "/" + field + "\x00" + value)) // no adaptor's name has a slash
		return mark(binary.BigEndian.Uint32(mac.Sum(sum)))
	}
}
