package clusterapi

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

const (
	markAnnotation = "cluster.x-k8s.io/delete-machine"
	// ownMark starts the value of its own marks, and the time ends it.
	ownMark = "reference "
	// markLife is ample time for the controllers to act on a decrement whose answer was lost.
	markLife = 2 * time.Minute
)

// removeMachines marks every victim, then lowers the count once. Each write carries the version
// that was read, so a stale read fails here.
func (g *group) removeMachines(ctx context.Context, target int, victims []nodegroup.Member) error {
	if g.rollingOut() {
		return errors.New("a rollout is under way")
	}
	for i := range g.machines {
		machine := &g.machines[i]
		var err error
		if slices.ContainsFunc(victims, func(m nodegroup.Member) bool { return m.Key == machine.GetName() }) {
			err = g.setMark(ctx, machine, ownMark+time.Now().UTC().Format(time.RFC3339Nano))
		} else if _, marked := markedAt(machine); marked {
			// A mark from an earlier try would compete with the victims.
			err = g.setMark(ctx, machine, "")
		}
		if err != nil {
			return errors.Join(err, g.unmark(ctx, 0))
		}
	}
	if g.defects.Has(defect.CachedReplicas) {
		var errs []error
		for range victims {
			errs = append(errs, g.scaleTo(ctx, target-1, ""))
		}
		return errors.Join(errs...)
	}
	err := g.scaleTo(ctx, target-len(victims), g.object.GetResourceVersion())
	if apierrors.IsConflict(err) {
		return errors.Join(err, g.unmark(ctx, 0))
	}
	// After any other error the count may have been lowered, so the marks stay for sweep to judge.
	return err
}

// sweep removes the marks that no decrement followed.
func (g *group) sweep(ctx context.Context) error {
	if g.state.Shrinking() {
		return nil
	}
	return g.unmark(ctx, markLife)
}

// unmark removes its own marks of at least some age.
func (g *group) unmark(ctx context.Context, age time.Duration) error {
	if g.defects.Has(defect.BatchKeepsMarks) {
		return nil
	}
	for i := range g.machines {
		if at, marked := markedAt(&g.machines[i]); marked && time.Since(at) >= age {
			if err := g.setMark(ctx, &g.machines[i], ""); err != nil {
				return err
			}
		}
	}
	return nil
}

// markedAt tells of its own mark on a Machine that is not being deleted.
func markedAt(machine *unstructured.Unstructured) (at time.Time, marked bool) {
	value, own := strings.CutPrefix(text(machine, "metadata", "annotations", markAnnotation), ownMark)
	at, _ = time.Parse(time.RFC3339Nano, value)
	return at, own && machine.GetDeletionTimestamp() == nil
}

// setMark writes a mark, or with no value removes it, and brings machine up to date.
func (g *group) setMark(ctx context.Context, machine *unstructured.Unstructured, value string) error {
	edited := machine.DeepCopy()
	if value == "" {
		unstructured.RemoveNestedField(edited.Object, "metadata", "annotations", markAnnotation)
	} else if err := unstructured.SetNestedField(edited.Object, value, "metadata", "annotations", markAnnotation); err != nil {
		return err
	}
	written, err := g.resource(machines).Namespace(g.namespace).Update(ctx, edited, metav1.UpdateOptions{})
	if err == nil {
		*machine = *written
	}
	return err
}
