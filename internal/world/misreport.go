package world

// falseSize is what one answer says of a group, in place of the truth.
type falseSize struct {
	group string
	size  int
	told  bool
}

// ShownSize returns the size to put in an answer: the one given, unless a fault falsifies it.
func (w *World) ShownSize(g *Group, size int) int {
	if lie := w.falseSize; lie != nil && lie.group == g.Name {
		lie.told = true
		return lie.size
	}
	return size
}

// Misreport has answer show a false size for a group, and reports whether it showed that group's size.
func (w *World) Misreport(group string, size int, answer func()) bool {
	w.falseSize = &falseSize{group: group, size: size}
	defer func() { w.falseSize = nil }()
	answer()
	return w.falseSize.told
}
