package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"time"
	"unique"

	"github.com/klauspost/compress/snappy"
	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/wire"
	"github.com/stocktake/stocktake/scope"
)

// A Saved is an earlier reading, for [Snapshot.Follow]. Its form is that of the program that saved
// it, and is no file format: see [Snapshot.WriteTo] for that.
type Saved struct {
	// Origin is that of the snapshot.
	Origin model.Origin

	root     Outline
	chunks   [][]byte
	listings []scope.Listing
	gaps     []scope.Gap
	warnings []string
	memo     []byte
}

// Has reports whether place was kept under this version.
func (s *Saved) Has(place scope.Place, version string) bool {
	outline := s.root.find(place)
	return outline != nil && outline.version == hashVersion(version)
}

type savedHead struct {
	Origin   model.Origin    `json:"origin"`
	Saved    time.Time       `json:"saved"`
	Listings []scope.Listing `json:"listings"`
	Gaps     []scope.Gap     `json:"gaps"`
	Warnings []string        `json:"warnings"`
}

// chunksPerPart keeps the part that is written again after a small change small.
const chunksPerPart = 64

// Save returns a finished snapshot in parts, for [Load], or nil if it has nothing to recall that the
// reading which it follows lacks. Most parts are the same as those of that reading. The key stands
// for whatever the versions do not. The snapshot shares the parts, so they must not be changed.
func (s *Snapshot) Save(key string) [][]byte {
	nothingNew := !s.kept && (s.recalled == 0 || s.recalledWhole)
	if nothingNew || s.Err() != nil {
		return nil
	}
	head := savedHead{Origin: s.Origin, Saved: s.Origin.Saved, Listings: s.coverage.Listings(), Warnings: s.Warnings()}
	for _, gap := range s.coverage.Gaps() {
		if gap.NativeID != "" {
			head.Gaps = append(head.Gaps, gap)
		} else {
			s.root.along(gap.Place, func(o *Outline) { o.version = 0 })
		}
	}
	worthwhile, live := false, 0
	s.root.each(func(o *Outline) {
		worthwhile, live = worthwhile || o.version != 0, live+int(o.content.end-o.content.start)
	})
	text, err := json.Marshal(head)
	if err != nil || !worthwhile {
		return nil
	}
	if s.spool.unpackedSize() > live+live/2 {
		s.respool(spool{})
	}
	s.spool.seal()
	parts := [][]byte{nil}
	for chunks := range slices.Chunk(s.spool.chunks, chunksPerPart) {
		parts = append(parts, gather(chunks))
	}
	compress := func(data []byte) []byte { return bytes.Clone(snappy.Encode(nil, data)) } // which has much room to spare
	index := wire.PackAs(compress, func(w *wire.Writer) {
		w.Bytes(text)
		w.Bytes(s.memo)
		packOutline(&s.root, w)
	})
	parts[0] = binary.BigEndian.AppendUint64(index, checksum(key, index, parts[1:]))
	return parts
}

// gather moves chunks into one part, each after its length, so that they are not held twice.
func gather(chunks [][]byte) []byte {
	size := 0
	for _, chunk := range chunks {
		size += 4 + len(chunk)
	}
	part := make([]byte, 0, size)
	for i, chunk := range chunks {
		part = append(binary.BigEndian.AppendUint32(part, uint32(len(chunk))), chunk...)
		chunks[i] = slices.Clip(part[len(part)-len(chunk):])
	}
	return part
}

func checksum(key string, index []byte, rest [][]byte) uint64 {
	sum := xxh3.HashSeed(index, xxh3.HashString(key))
	for _, part := range rest {
		sum = xxh3.HashSeed(part, sum)
	}
	return sum
}

var errNotSaved = errors.New("the reading was saved under another key, or is damaged")

// Load returns the reading that [Snapshot.Save] gave these parts for, under the same key.
func Load(key string, parts [][]byte) (*Saved, error) {
	if len(parts) == 0 || len(parts[0]) < 8 {
		return nil, errNotSaved
	}
	index, sum := parts[0][:len(parts[0])-8], parts[0][len(parts[0])-8:]
	if binary.BigEndian.Uint64(sum) != checksum(key, index, parts[1:]) {
		return nil, errNotSaved
	}
	index, err := snappy.Decode(nil, index)
	if err != nil {
		return nil, err
	}
	saved, text := &Saved{}, ""
	err = wire.Unpack(index, func(r *wire.Reader) {
		text, saved.memo = r.String(), []byte(r.String())
		unpackOutline(&saved.root, r)
	})
	var head savedHead
	if err = errors.Join(err, json.Unmarshal([]byte(text), &head)); err != nil {
		return nil, err
	}
	saved.Origin = head.Origin
	saved.listings = head.Listings
	saved.gaps = head.Gaps
	saved.warnings = head.Warnings
	saved.Origin.Saved = head.Saved
	stated := func(o *Outline) { o.stated = true }
	for _, listing := range saved.listings {
		saved.root.along(listing.Place, stated)
	}
	for _, gap := range saved.gaps {
		saved.root.along(gap.Place, stated)
	}
	for _, part := range parts[1:] {
		for len(part) >= 4 {
			end := min(4+int(binary.BigEndian.Uint32(part)), len(part))
			saved.chunks = append(saved.chunks, part[4:end])
			part = part[end:]
		}
	}
	return saved, nil
}

func packOutline(o *Outline, w *wire.Writer) {
	w.Bytes([]byte(o.Name)) // few names or ids stand twice, and remembering all would take much memory
	w.String(string(o.Kind))
	w.Bytes([]byte(o.NativeID))
	w.Uint(o.Digest)
	w.Uint(o.version)
	w.Bool(o.Roams)
	w.Bool(o.Passing)
	w.Bool(o.Trimmed)
	w.Int(int(o.Fields))
	w.Int(int(o.content.chunk))
	w.Int(int(o.content.start))
	w.Int(int(o.content.end))
	w.Int(len(o.children))
	for _, child := range o.children {
		packOutline(child, w)
	}
}

func unpackOutline(o *Outline, r *wire.Reader) {
	o.Name, o.Kind, o.NativeID = r.String(), unique.Make(model.Kind(r.String())).Value(), r.String()
	o.Digest, o.version = r.Uint(), r.Uint()
	o.Roams, o.Passing, o.Trimmed, o.Fields = r.Bool(), r.Bool(), r.Bool(), int32(r.Int())
	o.content = spoolRef{chunk: uint32(r.Int()), start: uint32(r.Int()), end: uint32(r.Int())}
	children := make([]Outline, r.Len())
	if len(children) > 0 {
		o.children = make(map[string]*Outline, len(children))
	}
	for i := range children {
		unpackOutline(&children[i], r)
		o.children[children[i].Name] = &children[i]
	}
}
