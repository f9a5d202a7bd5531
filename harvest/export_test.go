package harvest

// SliceAt has passes committed in slices of about so many new assets.
func (h *Harvester) SliceAt(size int) { h.sliceSize = size }
