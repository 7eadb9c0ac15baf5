package apiserver_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

var streamedList = metav1.ListOptions{
	SendInitialEvents:    new(true),
	ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	AllowWatchBookmarks:  true,
}

func (c *cluster) podsVersion() string {
	return must(c.pods.List(c.t.Context(), metav1.ListOptions{})).ResourceVersion
}

func TestWatchReplaysAndThenFollows(t *testing.T) {
	inBothFormats(t, scenario(1, web(1)), func(t *testing.T, c *cluster) {
		listed := c.podsVersion()
		c.scale(2)
		w := must(c.pods.Watch(t.Context(), metav1.ListOptions{ResourceVersion: listed}))
		c.scale(1)
		events := c.drain(w)
		require.Equal(t, []string{"ADDED web-1", "MODIFIED web-1", "MODIFIED web-1", "DELETED web-1"}, brief(events))
		require.Empty(t, events[0].Object.(*corev1.Pod).Spec.NodeName, "an event shows the pod as it was")
		versions := []int{must(strconv.Atoi(listed))}
		for _, event := range events {
			versions = append(versions, must(strconv.Atoi(event.Object.(*corev1.Pod).ResourceVersion)))
		}
		require.IsIncreasing(t, versions)
	})
}

func TestLeavingTheSelectionIsADeletion(t *testing.T) {
	inBothFormats(t, scenario(1, web(1)), func(t *testing.T, c *cluster) {
		unbound := must(c.pods.Watch(t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName="}))
		bound := must(c.pods.Watch(t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName!="}))
		c.scale(2)
		require.Equal(t, []string{"ADDED web-1", "DELETED web-1"}, brief(c.drain(unbound)))
		require.Equal(t, []string{"ADDED web-0", "ADDED web-1"}, brief(c.drain(bound)))
	})
}

func TestWatchListEndsWithABookmark(t *testing.T) {
	inBothFormats(t, scenario(2), func(t *testing.T, c *cluster) {
		events := c.drain(must(c.nodes.Watch(t.Context(), streamedList)))
		require.Equal(t, []string{"ADDED node-0", "ADDED node-1", "BOOKMARK"}, brief(events))
		bookmark := events[2].Object.(*corev1.Node)
		require.Equal(t, "true", bookmark.Annotations[metav1.InitialEventsAnnotationKey])
		require.Equal(t, must(c.nodes.List(t.Context(), metav1.ListOptions{})).ResourceVersion, bookmark.ResourceVersion)
		require.Equal(t, []string{"BOOKMARK"}, brief(c.drain(must(c.pods.Watch(t.Context(), streamedList)))))
	})
}

func TestWatchListCanBeOff(t *testing.T) {
	sc := scenario(1)
	sc.Model = map[string]string{"kube.watchList": "false"}
	_, err := start(t, sc, "").nodes.Watch(t.Context(), streamedList)
	requireStatus(t, err, http.StatusUnprocessableEntity, metav1.StatusReasonInvalid)
}

func TestTimeoutIgnoresTheClientsJitter(t *testing.T) {
	c := start(t, scenario(1, web(0)), "")
	w := must(c.pods.Watch(t.Context(), metav1.ListOptions{TimeoutSeconds: new(int64(599))}))
	require.Equal(t, "namespace=default", c.last().Summary)
	c.Wait(299 * time.Second)
	c.scale(1)
	c.Wait(time.Second)
	c.scale(2)
	require.Equal(t, []string{"ADDED web-0", "MODIFIED web-0"}, brief(c.rest(w)))
}

func TestABookmarkKeepsAFilteredWatchResumable(t *testing.T) {
	c := start(t, scenario(1, web(0)), "")
	options := metav1.ListOptions{ResourceVersion: c.podsVersion(), LabelSelector: "app=other", AllowWatchBookmarks: true}
	w := must(c.pods.Watch(t.Context(), options))
	c.scale(1)
	c.Wait(10 * time.Minute)
	c.scale(2)
	events := c.drain(w)
	require.Equal(t, []string{"BOOKMARK"}, brief(events))

	requireExpired(t, c.rest(must(c.pods.Watch(t.Context(), options))))
	options.ResourceVersion = events[0].Object.(*corev1.Pod).ResourceVersion
	require.Empty(t, c.drain(must(c.pods.Watch(t.Context(), options))))
}

func requireExpired(t *testing.T, events []watch.Event) {
	t.Helper()
	require.Equal(t, []string{"ERROR"}, brief(events))
	status := events[0].Object.(*metav1.Status)
	require.EqualValues(t, http.StatusGone, status.Code)
	require.Equal(t, metav1.StatusReasonExpired, status.Reason)
}

func TestADroppedWatchResumesWithGone(t *testing.T) {
	inBothFormats(t, scenario(1, web(1)), func(t *testing.T, c *cluster) {
		options := metav1.ListOptions{ResourceVersion: c.podsVersion(), AllowWatchBookmarks: true}
		w := must(c.pods.Watch(t.Context(), options))
		must(c.nodes.Watch(t.Context(), metav1.ListOptions{}))
		c.Do(func() { require.Equal(t, 1, c.API.DropWatches("pods", nil)) })
		require.Empty(t, c.rest(w))
		requireExpired(t, c.rest(must(c.pods.Watch(t.Context(), options))))

		options.ResourceVersion = c.podsVersion()
		w = must(c.pods.Watch(t.Context(), options))
		c.Do(func() { require.Equal(t, 2, c.API.DropWatches("*", nil)) })
		c.Wait(time.Second)
		require.Empty(t, c.rest(w))
	})
}

func TestAnInformerFollowsTheWorld(t *testing.T) {
	for _, watchList := range []string{"true", "false"} {
		sc := scenario(2, web(5))
		sc.API.PageSize, sc.Model = 2, map[string]string{"kube.watchList": watchList}
		inBothFormats(t, sc, func(t *testing.T, c *cluster) {
			source := cache.NewListWatchFromClient(c.client.CoreV1().RESTClient(), "pods", "", fields.Everything())
			informer := cache.NewSharedInformer(source, &corev1.Pod{}, 0)
			go informer.RunWithContext(t.Context())
			holds := func(n int) {
				require.Eventually(t, func() bool {
					c.Wait(time.Second)
					return len(informer.GetStore().List()) == n
				}, 30*time.Second, time.Millisecond)
			}
			holds(5)
			c.scale(2)
			holds(2)
		})
	}
}
