package world

import "slices"

// syncOrdinals is the StatefulSet controller. It gives a name to a new pod only once the last one of
// that name has gone. If the set is ordered, it takes one step at a time, and none while a pod is unready.
func (w *World) syncOrdinals(wl *Workload) {
	ordered := wl.Ordered && w.started
	wl.vacancies = slices.DeleteFunc(wl.vacancies, func(p *Pod) bool { return p.ordinal >= wl.Replicas })
	for i := range wl.Replicas {
		if i == len(wl.ordinals) {
			wl.ordinals = append(wl.ordinals, nil)
		}
		if p := wl.ordinals[i]; p == nil || p.Removed {
			wl.ordinals[i] = w.newPod(wl, i)
			w.enqueue(wl.ordinals[i])
		}
		if p := wl.ordinals[i]; ordered && (!p.Ready || p.Terminating) {
			return
		}
	}
	for _, p := range slices.Backward(wl.ordinals[wl.Replicas:]) {
		if p.Removed {
			continue
		}
		if !p.Terminating {
			p.unwanted = true
			w.DeletePod(p, wl.Grace())
		}
		if ordered {
			return
		}
	}
}
