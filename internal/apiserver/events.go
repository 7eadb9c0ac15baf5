package apiserver

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/simrun/simrun/internal/world"
)

const (
	eventsName = "events"
	// eventLifetime is how long an event outlasts its last write.
	eventLifetime = time.Hour
)

// addEvents serves Events in both of their groups. A real server shows each one in the other group too.
func (a *API) addEvents() {
	resource := Resource{
		Version: "v1", Name: eventsName, Kind: "Event", Namespaced: true, Writes: []string{Create, Update, Patch, Delete},
		incidental: true, advisory: true, unconditional: true, upsert: true,
	}
	var core Store[*corev1.Event]
	core = Register(a, resource, Rules[*corev1.Event]{
		Written: func(_, e *corev1.Event) { hear(a, core, e, &e.InvolvedObject, e.Reason+": "+e.Message) },
		Fields: map[string]func(*corev1.Event) string{
			"involvedObject.kind":      func(e *corev1.Event) string { return e.InvolvedObject.Kind },
			"involvedObject.name":      func(e *corev1.Event) string { return e.InvolvedObject.Name },
			"involvedObject.namespace": func(e *corev1.Event) string { return e.InvolvedObject.Namespace },
			"involvedObject.uid":       func(e *corev1.Event) string { return string(e.InvolvedObject.UID) },
			"reason":                   func(e *corev1.Event) string { return e.Reason },
			"type":                     func(e *corev1.Event) string { return e.Type },
		},
	})
	resource.Group = eventsv1.GroupName
	var newer Store[*eventsv1.Event]
	newer = Register(a, resource, Rules[*eventsv1.Event]{
		Written: func(_, e *eventsv1.Event) { hear(a, newer, e, &e.Regarding, e.Reason+": "+e.Note) },
	})
}

// hear enters an event in the ledger, and lets it expire.
func hear[P Object](a *API, events Store[P], e P, about *corev1.ObjectReference, text string) {
	a.world.Emit(world.Change{Kind: world.Said, About: about, Text: text})
	a.after(eventLifetime, new(*world.Timer), func() {
		if Object(events.Get(e.GetNamespace(), e.GetName())) == Object(e) {
			events.Remove(e.GetNamespace(), e.GetName())
		}
	})
}
