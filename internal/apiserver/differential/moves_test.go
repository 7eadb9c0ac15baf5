package differential

import (
	"fmt"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/simrun/simrun/internal/world"
)

// move is one step of a history, which it makes on both sides. Its error says how their answers differed.
type move struct {
	name string
	make func(*stage) error
	// takes is how much time it lets pass.
	takes time.Duration
}

func always(name string, change func(*stage)) move {
	return move{name: name, make: func(s *stage) error { change(s); return nil }}
}

func apply(manifest string) move {
	return always("apply "+manifest, func(s *stage) { s.apply(manifest) })
}

var round = always("a round of the kubelets", func(s *stage) {
	s.bench.Wait(roundTime)
	s.kubelets.round(s.pods(s.real))
})

func wait(d time.Duration) move {
	m := always("wait "+d.String(), func(s *stage) { s.bench.Wait(d) })
	m.takes = d
	return m
}

func scale(name string, replicas int) move {
	return always(fmt.Sprint("scale ", name, " to ", replicas), func(s *stage) {
		s.bench.Do(func() { s.bench.Cluster.ScaleWorkload(s.bench.World.Workload(name), replicas) })
		s.patchWorkload(name, `{"spec":{"replicas":%d}}`, replicas)
	})
}

func deploy(broken bool) move {
	const name = "web"
	return always(fmt.Sprint("deploy ", name, ", broken: ", broken), func(s *stage) {
		wl := s.bench.World.Workload(name)
		s.bench.Do(func() { s.bench.Cluster.Deploy(wl, broken) })
		const patch = `{"spec":{"template":{"metadata":{"annotations":{%q:"%d",%q:"%t"}}}}}`
		s.patchWorkload(name, patch, restartsKey, wl.Restarts, brokenKey, broken)
	})
}

// onPod sends each side a request about its own pod of some description.
func onPod(verb, words string, nth int, send func(*stage, *kubernetes.Clientset, string) error) move {
	return move{name: fmt.Sprintf("%s pod %d of %q", verb, nth, words), make: func(s *stage) error {
		var answers []string
		for _, side := range []*kubernetes.Clientset{s.fake, s.real} {
			if name := s.pick(side, words, nth); name != "" {
				err := send(s, side, name)
				wait, _ := apierrors.SuggestsClientDelay(err)
				answers = append(answers, fmt.Sprint(err == nil, " ", apierrors.ReasonForError(err), " ", wait))
			}
		}
		s.bench.Wait(0)
		if len(answers) == 1 || len(answers) == 2 && answers[0] != answers[1] {
			return fmt.Errorf("simrun and Kubernetes answered %q", answers)
		}
		return nil
	}}
}

func evict(words string, nth int) move {
	return onPod("evict", words, nth, func(s *stage, side *kubernetes.Clientset, name string) error {
		eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: s.name}}
		// A client that is asked to wait would try again ten times.
		return side.CoreV1().RESTClient().Post().Namespace(s.name).Resource("pods").Name(name).SubResource("eviction").
			Body(eviction).MaxRetries(0).Do(s.ctx).Error()
	})
}

func remove(words string) move {
	return onPod("delete", words, 0, func(s *stage, side *kubernetes.Clientset, name string) error {
		return side.CoreV1().Pods(s.name).Delete(s.ctx, name, metav1.DeleteOptions{})
	})
}

func patchNode(i int, patch string) move {
	return always(fmt.Sprint("patch node ", i, " with ", patch), func(s *stage) {
		for side, name := range map[*kubernetes.Clientset]string{s.fake: s.server(i).NodeName, s.real: s.realNode(i)} {
			succeeded(side.CoreV1().Nodes().Patch(s.ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}))
		}
		// The taint of a cordon follows a moment later.
		s.bench.Wait(100 * time.Millisecond)
	})
}

func deleteNode(i int) move {
	return always(fmt.Sprint("delete node ", i), func(s *stage) {
		s.kubelets.setHeard(s.realNode(i), false)
		must(s.fake.CoreV1().Nodes().Delete(s.ctx, s.server(i).NodeName, metav1.DeleteOptions{}))
		must(s.real.CoreV1().Nodes().Delete(s.ctx, s.realNode(i), metav1.DeleteOptions{}))
	})
}

func silence(nodes ...int) move {
	return always(fmt.Sprint("silence nodes ", nodes), func(s *stage) {
		for _, i := range nodes {
			s.faults[i] = s.bench.Begin(world.Fault{Kind: world.SilentKubelet, Server: s.server(i)})
			s.kubelets.setHeard(s.realNode(i), false)
		}
	})
}

func resume(i int) move {
	return always(fmt.Sprint("resume node ", i), func(s *stage) {
		s.faults[i]()
		s.kubelets.resume(s.realNode(i), s.pods(s.real))
	})
}
