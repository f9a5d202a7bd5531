package catalog

// Labels are the terms by which the engine, rather than a person, finds records.
// They start with #, which no word of a search does.

// StatusLabel marks the records in which some asset is listed under a status other than [Present].
func StatusLabel(s Status) string { return "#status:" + string(s) }

// NativeLabel marks the record with a native id that roams.
func NativeLabel(issuer, nativeID string) string { return "#id:" + issuer + "/" + nativeID }

// formerLabel marks the records that once had this name.
func formerLabel(name string) string { return "#was:" + Fold(name) }

// kindLabel marks the records that hold an asset of this kind. Tables and columns, which a listing
// meets at every step, have none.
func kindLabel(kind Kind) string {
	if kind == "" || kind == KindTable || kind == KindColumn {
		return ""
	}
	return "#kind:" + string(kind)
}

// labels calls add for each label of r, maybe more than once.
func (r *Record) labels(add func(label string)) {
	for _, former := range r.Former {
		add(formerLabel(former.Name))
	}
	for _, claim := range r.Claims {
		if claim.Roams && claim.NativeID != "" {
			add(NativeLabel(claim.Issuer, claim.NativeID))
		}
	}
	last := Present
	for node := range r.Nodes() {
		if label := kindLabel(node.Kind); label != "" {
			add(label)
		}
		status := node.Status
		if node.reported() {
			status = Missing
		}
		if status != Present && status != last {
			last = status
			add(StatusLabel(last))
		}
	}
}
