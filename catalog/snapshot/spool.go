package snapshot

import (
	"github.com/klauspost/compress/snappy"
)

// spoolChunk is large enough for neighbouring tables to compress one another, and
// small enough that reading items in any order stays cheap.
const spoolChunk = 16 << 10

// A spool keeps many small values compressed in memory. It is what lets a pass of
// a million columns fit in a few megabytes.
type spool struct {
	chunks  [][]byte
	open    []byte // the chunk being filled
	size    int    // of all chunks
	scratch []byte

	cached   []byte // chunks[cachedAt-1], decoded
	cachedAt int
}

type spoolRef struct{ chunk, start, end uint32 }

func (s *spool) add(value []byte) spoolRef {
	ref := spoolRef{uint32(len(s.chunks)), uint32(len(s.open)), uint32(len(s.open) + len(value))}
	s.open = append(s.open, value...)
	if len(s.open) >= spoolChunk {
		s.seal()
	}
	return ref
}

// seal compresses the chunk that is being filled.
func (s *spool) seal() {
	s.scratch = snappy.Encode(s.scratch[:cap(s.scratch)], s.open)
	s.chunks = append(s.chunks, append([]byte{}, s.scratch...))
	s.size += len(s.scratch)
	s.open = s.open[:0]
}

func (s *spool) unpackedSize() int {
	size := len(s.open)
	for _, chunk := range s.chunks {
		n, _ := snappy.DecodedLen(chunk) // seal encoded it
		size += n
	}
	return size
}

// get returns a value, which is valid until the next call.
func (s *spool) get(ref spoolRef) []byte {
	if int(ref.chunk) == len(s.chunks) {
		return s.open[ref.start:ref.end]
	}
	if s.cachedAt != int(ref.chunk)+1 {
		s.cached, _ = snappy.Decode(s.cached[:cap(s.cached)], s.chunks[ref.chunk]) // add encoded it
		s.cachedAt = int(ref.chunk) + 1
	}
	return s.cached[ref.start:ref.end]
}
