package wire

// WriteExtraBits writes a bit for each element of list as a numbered field, unless none is set. It gives a
// new boolean to elements that have no extras of their own.
func WriteExtraBits[T any](w *Writer, number int, list []T, isSet func(*T) bool) {
	var bits []byte
	for i := range list {
		if isSet(&list[i]) {
			bits = append(bits, make([]byte, i/8+1-len(bits))...)
			bits[i/8] |= 1 << (i % 8)
		}
	}
	w.ExtraString(number, string(bits))
}

// Bits are those that [WriteExtraBits] wrote.
type Bits struct {
	bytes string
	read  int
}

// ExtraBits reads a numbered field.
func (r *Reader) ExtraBits(number int) Bits { return Bits{bytes: r.ExtraString(number)} }

// Next returns the bit of the next element.
func (b *Bits) Next() bool {
	i := b.read
	b.read++
	return i/8 < len(b.bytes) && b.bytes[i/8]&(1<<(i%8)) != 0
}
