package world

// NoAddresses is the Refusal of a zone whose subnet is full.
const NoAddresses Refusal = "no free addresses"

// subnet counts the free addresses of a zone. Full is the fault that refuses launches while it has none.
type subnet struct {
	free int
	full *Fault
}

// plenty is what a zone has whose subnet the scenario leaves out.
const plenty = 1 << 16

func (w *World) subnetOf(zone string) *subnet {
	if len(w.Scenario.Subnets) > 0 && w.subnets == nil {
		w.subnets = map[string]*subnet{}
		for _, s := range w.Scenario.Subnets {
			w.subnets[s.Zone] = &subnet{free: s.FreeAddresses}
		}
	}
	return w.subnets[zone]
}

// FreeAddresses returns how many more servers and pods a zone can take.
func (w *World) FreeAddresses(zone string) int {
	if s := w.subnetOf(zone); s != nil {
		return max(s.free, 0)
	}
	return plenty
}

// AddAddresses gives addresses back to a zone's subnet, or with a negative n takes them.
func (w *World) AddAddresses(zone string, n int) {
	s := w.subnetOf(zone)
	if s == nil {
		return
	}
	s.free += n
	if full := s.full; s.free > 0 && full != nil {
		s.full = nil
		w.End(full)
	} else if s.free <= 0 && full == nil {
		s.full = &Fault{Kind: Stockout, Zone: zone, Reason: string(NoAddresses)}
		w.As(Cause{}, func() { w.Begin(s.full) })
	}
}
