package match

import (
	"math/bits"
	"slices"
)

// A pool holds many short lists in one array. As slices, their headers would take more memory than
// their items, and the garbage collector would visit each.
type pool[T ~int32] struct {
	items []T
	// free has the places that are not in use, by the logarithm of their size.
	free [32][]uint32
}

// A list is a place in a pool, whose size is the least power of two that holds it.
type list struct{ start, length uint32 }

func sizeClass(length uint32) int { return bits.Len32(length - 1) }

func roomFor(length uint32) int {
	if length == 0 {
		return 0
	}
	return 1 << sizeClass(length)
}

// get returns the items of a list, which are good until the pool changes.
func (p *pool[T]) get(l list) []T {
	end := l.start + l.length
	return p.items[l.start:end:end]
}

// place finds room for a list of the given length, and returns where it starts.
func (p *pool[T]) place(length uint32) uint32 {
	if length == 0 {
		return 0
	}
	free := &p.free[sizeClass(length)]
	if n := len(*free); n > 0 {
		start := (*free)[n-1]
		*free = (*free)[:n-1]
		return start
	}
	start := len(p.items)
	p.items = slices.Grow(p.items, roomFor(length))[:start+roomFor(length)]
	return uint32(start)
}

// resize changes the length of a list, and keeps the items that fit.
func (p *pool[T]) resize(l *list, length uint32) {
	if roomFor(length) != roomFor(l.length) {
		start := p.place(length)
		copy(p.items[start:start+length], p.get(*l))
		if l.length > 0 {
			free := &p.free[sizeClass(l.length)]
			*free = append(*free, l.start)
		}
		l.start = start
	}
	l.length = length
}

func (p *pool[T]) push(l *list, item T) {
	p.resize(l, l.length+1)
	p.items[l.start+l.length-1] = item
}

// remove takes an item out of a list that has it, and keeps the order of the rest.
func (p *pool[T]) remove(l *list, item T) {
	items := p.get(*l)
	at := slices.Index(items, item)
	copy(items[at:], items[at+1:])
	p.resize(l, l.length-1)
}
