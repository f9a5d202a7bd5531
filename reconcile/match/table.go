package match

// A table finds numbers by the hash of what they stand for. It stores no keys, since the linker has
// them already, and so takes a fraction of the memory of a map. The zero value is empty.
type table[T ~int32] struct {
	buckets []bucket[T] // a power of two of them, probed in turn
	length  int
}

// A bucket is empty if its tag is zero.
type bucket[T ~int32] struct {
	tag    uint32
	number T
}

func tagOf(hash uint64) uint32 { return max(uint32(hash), 1) }

// find returns the number that was added with the hash and that is accepts.
func (t *table[T]) find(hash uint64, is func(T) bool) (T, bool) {
	if t.length == 0 {
		return 0, false
	}
	tag, mask := tagOf(hash), uint32(len(t.buckets)-1)
	for at := tag & mask; t.buckets[at].tag != 0; at = (at + 1) & mask {
		if b := t.buckets[at]; b.tag == tag && is(b.number) {
			return b.number, true
		}
	}
	return 0, false
}

func (t *table[T]) add(hash uint64, number T) {
	t.length++
	if 8*t.length > 7*len(t.buckets) {
		old := t.buckets
		t.buckets = make([]bucket[T], max(2*len(old), 8))
		for _, b := range old {
			if b.tag != 0 {
				t.put(b)
			}
		}
	}
	t.put(bucket[T]{tagOf(hash), number})
}

func (t *table[T]) put(b bucket[T]) {
	mask := uint32(len(t.buckets) - 1)
	at := b.tag & mask
	for t.buckets[at].tag != 0 {
		at = (at + 1) & mask
	}
	t.buckets[at] = b
}

// remove takes out a number that was added with the hash.
func (t *table[T]) remove(hash uint64, number T) {
	gone, mask := bucket[T]{tagOf(hash), number}, uint32(len(t.buckets)-1)
	gap := gone.tag & mask
	for t.buckets[gap] != gone {
		gap = (gap + 1) & mask
	}
	// A search ends at a gap, so each bucket that was pushed past this one moves back into it.
	for at := (gap + 1) & mask; t.buckets[at].tag != 0; at = (at + 1) & mask {
		if (at-t.buckets[at].tag)&mask >= (at-gap)&mask {
			t.buckets[gap], gap = t.buckets[at], at
		}
	}
	t.buckets[gap] = bucket[T]{}
	t.length--
}
