package apiserver_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSelectors(t *testing.T) {
	inBothFormats(t, scenario(1, web(5)), func(t *testing.T, c *cluster) {
		bound := []string{"web-0", "web-1", "web-2", "web-3"}
		for selector, want := range map[string][]string{
			"spec.nodeName=":        {"web-4"},
			"spec.nodeName==node-0": bound,
			"spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed": bound,
			"metadata.name=web-2": {"web-2"},
		} {
			require.Equal(t, want, names(must(c.pods.List(t.Context(), metav1.ListOptions{FieldSelector: selector}))), selector)
		}
		require.Len(t, must(c.pods.List(t.Context(), metav1.ListOptions{LabelSelector: "app in (web)"})).Items, 5)
		require.Empty(t, must(c.pods.List(t.Context(), metav1.ListOptions{LabelSelector: "app!=web"})).Items)
		require.Empty(t, must(c.client.CoreV1().Pods("other").List(t.Context(), metav1.ListOptions{})).Items)
		_, err := c.pods.List(t.Context(), metav1.ListOptions{FieldSelector: "spec.colour=red"})
		requireStatus(t, err, http.StatusBadRequest, metav1.StatusReasonBadRequest)
	})
}

func TestPagesShowOneMoment(t *testing.T) {
	inBothFormats(t, scenario(2, web(5)), func(t *testing.T, c *cluster) {
		first := must(c.pods.List(t.Context(), metav1.ListOptions{Limit: 2}))
		require.Equal(t, []string{"web-0", "web-1"}, names(first))
		require.EqualValues(t, 3, *first.RemainingItemCount)

		c.scale(3)
		c.Wait(time.Minute)
		c.scale(4)
		require.Equal(
			t,
			[]string{"web-0", "web-1", "web-2", "web-5"},
			names(must(c.pods.List(t.Context(), metav1.ListOptions{}))),
		)
		rest := must(c.pods.List(t.Context(), metav1.ListOptions{Limit: 3, Continue: first.Continue}))
		require.Equal(t, []string{"web-2", "web-3", "web-4"}, names(rest))
		require.Nil(t, rest.Items[2].DeletionTimestamp)
		require.Equal(t, first.ResourceVersion, rest.ResourceVersion)
		require.Empty(t, rest.Continue)

		c.Wait(10 * time.Minute)
		c.scale(5)
		_, err := c.pods.List(t.Context(), metav1.ListOptions{Limit: 3, Continue: first.Continue})
		requireStatus(t, err, http.StatusGone, metav1.StatusReasonExpired)
	})
}

func TestLimits(t *testing.T) {
	for _, test := range []struct {
		pageSize int
		options  metav1.ListOptions
		want     int
	}{
		{0, metav1.ListOptions{Limit: 2, ResourceVersion: "0"}, 5},
		{3, metav1.ListOptions{Limit: 500, ResourceVersion: "0"}, 3},
		{3, metav1.ListOptions{Limit: 2}, 2},
		{3, metav1.ListOptions{}, 5},
	} {
		sc := scenario(2, web(5))
		sc.API.PageSize = test.pageSize
		require.Len(t, must(start(t, sc, "").pods.List(t.Context(), test.options)).Items, test.want, test)
	}
}

func TestAVersionFromTheFuture(t *testing.T) {
	status, header, body, err := start(t, scenario(1), "").raw(http.MethodGet, "/api/v1/nodes?resourceVersion=999", "", "")
	require.NoError(t, err)
	require.Equal(t, http.StatusGatewayTimeout, status)
	require.Equal(t, "1", header.Get("Retry-After"))
	require.Contains(t, body, metav1.CauseTypeResourceVersionTooLarge)
}
