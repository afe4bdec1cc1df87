package relay

// Rename names the connected tools anew, after a change in what is Reserved.
func (r *Relay) Rename() {
	for {
		if x := r.index.Load(); r.index.CompareAndSwap(x, r.newIndex(x.servers)) {
			return
		}
	}
}
