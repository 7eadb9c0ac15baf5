package loop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unique"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// listedPod is a pod as it was decoded. Scans share it, so nothing may change it.
type listedPod struct {
	*corev1.Pod
	request resources
	cohort  cohort
	// wire is what it was decoded from.
	wire string
}

// cohort is the same for the pods that no spread can tell apart.
type cohort = unique.Handle[string]

func cohortOf(pod *corev1.Pod) cohort {
	return unique.Make(fmt.Sprintf("%q %q %t", pod.Namespace, pod.Labels, pod.DeletionTimestamp != nil))
}

// The fields of a list in Kubernetes' protobuf.
const (
	metadataField = 1
	itemField     = 2
)

var errNotAList = errors.New("the answer is not a list in protobuf")

// listPods decodes only the pods that have changed since the last listing, which in a large cluster are few.
func (k *kube) listPods(ctx context.Context) (pods []*listedPod, version string, err error) {
	answer := k.core.RESTClient().Get().Resource("pods").Do(ctx)
	if err := answer.Error(); err != nil {
		return nil, "", err
	}
	body, _ := answer.Raw() // Its error is that one.
	body, enveloped := bytes.CutPrefix(body, []byte("k8s\x00"))
	var envelope runtime.Unknown
	if !enveloped || envelope.Unmarshal(body) != nil {
		return nil, "", errNotAList
	}
	var meta metav1.ListMeta
	known := make(map[string]*listedPod, len(k.pods))
	for rest := envelope.Raw; len(rest) > 0 && err == nil; {
		field, kind, tagSize := protowire.ConsumeTag(rest)
		value, size := protowire.ConsumeBytes(rest[max(tagSize, 0):])
		if tagSize < 0 || size < 0 || kind != protowire.BytesType {
			return nil, "", errNotAList
		}
		rest = rest[tagSize+size:]
		switch field {
		case metadataField:
			err = meta.Unmarshal(value)
		case itemField:
			pod := k.pods[string(value)]
			if pod == nil {
				pod = &listedPod{Pod: &corev1.Pod{}, wire: string(value)}
				err = pod.Unmarshal(value)
				pod.request, pod.cohort = request(&pod.Spec), cohortOf(pod.Pod)
			}
			known[pod.wire], pods = pod, append(pods, pod)
		default:
		}
	}
	if err != nil {
		return nil, "", err
	}
	k.pods = known
	return pods, meta.ResourceVersion, nil
}
