package differential

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"

	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

const (
	mergePatch     = "application/merge-patch+json"
	strategicPatch = "application/strategic-merge-patch+json"
	jsonPatch      = "application/json-patch+json"
)

var protobufCodec = func() *protobuf.Serializer {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(autoscalingv1.AddToScheme, coordinationv1.AddToScheme, corev1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return protobuf.NewSerializer(scheme, scheme)
}()

// object is untyped, so that a field that only one server sends is seen.
type object = unstructured.Unstructured

type request struct{ method, path, contentType, body string }

type answer struct {
	Code                    int
	ContentType, RetryAfter string
	Body                    *object
}

type event struct {
	Type   string
	Object *object
}

// endpoint is either server.
type endpoint struct {
	transport          http.RoundTripper
	url, token, accept string
	// user, if it is not empty, is whom the requests are made as.
	user string
	// certificates is the file that vouches for the real server.
	certificates string
}

func (e endpoint) open(r request) (*http.Response, error) {
	sent, err := http.NewRequest(r.method, e.url+r.path, bytes.NewBufferString(r.body))
	if err != nil {
		return nil, err
	}
	sent.Header.Set("Authorization", "Bearer "+e.token)
	if e.user != "" {
		sent.Header.Set("Impersonate-User", e.user)
	}
	sent.Header.Set("Content-Type", cmp.Or(r.contentType, runtime.ContentTypeJSON))
	sent.Header.Set("Accept", cmp.Or(e.accept, runtime.ContentTypeJSON))
	return e.transport.RoundTrip(sent)
}

func (e endpoint) send(t require.TestingT, r request) answer {
	response, err := e.open(r)
	require.NoError(t, err, r)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err, r)
	return answer{
		response.StatusCode,
		response.Header.Get("Content-Type"),
		response.Header.Get("Retry-After"),
		decode(t, body),
	}
}

// must is for the requests that set the scene.
func (e endpoint) must(t require.TestingT, r request) *object {
	e.accept = ""
	a := e.send(t, r)
	require.Less(t, a.Code, http.StatusMultipleChoices, "%v: %v", r, a.Body)
	return a.Body
}

func (e endpoint) items(t require.TestingT, collection string) []object {
	list, err := e.must(t, request{method: http.MethodGet, path: collection}).ToList()
	require.NoError(t, err)
	return list.Items
}

func decode(t require.TestingT, data []byte) *object {
	if !bytes.HasPrefix(data, []byte("{")) {
		typed, _, err := protobufCodec.Decode(data, nil, nil)
		require.NoError(t, err, "%q", data)
		data = []byte(encode(typed))
	}
	o := &object{}
	require.NoError(t, json.Unmarshal(data, &o.Object))
	return o
}

func encode(v any) string {
	data, err := json.Marshal(v)
	utilruntime.Must(err)
	return string(data)
}

// stream is an open watch.
type stream struct {
	io.ReadCloser
	// lines is nil for protobuf.
	lines *json.Decoder
}

func (e endpoint) watch(t require.TestingT, path string) stream {
	//nolint:bodyclose // The stream's owner closes it.
	response, err := e.open(request{method: http.MethodGet, path: path})
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, path)
	if response.Header.Get("Content-Type") == runtime.ContentTypeJSON {
		return stream{response.Body, json.NewDecoder(response.Body)}
	}
	return stream{ReadCloser: response.Body}
}

func (s stream) next(t require.TestingT) event {
	var e metav1.WatchEvent
	if s.lines != nil {
		require.NoError(t, s.lines.Decode(&e))
	} else {
		var size uint32
		require.NoError(t, binary.Read(s, binary.BigEndian, &size))
		frame := make([]byte, size)
		_, err := io.ReadFull(s, frame)
		require.NoError(t, err)
		require.NoError(t, e.Unmarshal(frame))
	}
	return event{e.Type, decode(t, e.Object.Raw)}
}
