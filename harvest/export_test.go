package harvest

// SliceAt has passes committed in slices of about so many new assets.
func (h *Harvester) SliceAt(size int) { h.sliceSize = size }

// PassFor has the harvester take itself for another build of the program.
func (h *Harvester) PassFor(build string) { h.build = build }
