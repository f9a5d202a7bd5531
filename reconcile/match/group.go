package match

// A group is two or more records that a clustering has joined so far. Most records of a large
// clustering are alone for most of it, and what a group would say of them is worked out when needed.
type group struct {
	profile
	members []node
}

// A loner is room for the profile of a record that is alone.
type loner struct {
	profile
	space [MaxFields]tally
}

// profileAt describes the records at a root. Of the clustering's rooms it may use the given one, so
// profiles that are needed together each name their own.
func (c *clustering) profileAt(root node, room int) *profile {
	if g := c.groups[root]; g != nil {
		return &g.profile
	}
	return c.aloneIn(root, room)
}

// aloneIn describes one record, whatever its group.
func (c *clustering) aloneIn(n node, room int) *profile {
	r := &c.rooms[room]
	r.profile = c.profileOf(c.slots[n], r.space[:])
	return &r.profile
}

func (c *clustering) sizeAt(root node) int32 {
	if g := c.groups[root]; g != nil {
		return g.size
	}
	return 1
}

func (c *clustering) nodesAt(root node) []node {
	if g := c.groups[root]; g != nil {
		return g.members
	}
	return c.parent[root : root+1 : root+1] // a root is its own parent
}

func (c *clustering) root(n node) node {
	for c.parent[n] != n {
		c.parent[n] = c.parent[c.parent[n]]
		n = c.parent[n]
	}
	return n
}

// join merges the records at two roots.
func (c *clustering) join(a, b node) {
	if c.sizeAt(a) < c.sizeAt(b) {
		a, b = b, a
	}
	into := c.groups[a]
	if into == nil {
		const differences = 2 // which two records of one entity often have
		into = &group{profile: c.profileOf(c.slots[a], make([]tally, len(c.fields)+differences)), members: []node{a}}
	}
	into.absorb(*c.profileAt(b, 0))
	c.index.markPartial(&into.profile)
	into.members = append(into.members, c.nodesAt(b)...)
	if apart := c.apart[b]; apart != nil {
		c.apart[a] = append(c.apart[a], apart...)
		delete(c.apart, b)
	}
	c.parent[b], c.groups[a], c.groups[b] = a, into, nil
}
