package differential

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const patience = 3 * time.Minute

// startServer starts etcd and kube-apiserver on loopback, with no controllers, until the test ends.
func startServer(t *testing.T) endpoint {
	bin := os.Getenv("SIMRUN_KUBE_BIN")
	if bin == "" {
		t.Skip("set SIMRUN_KUBE_BIN to a folder that holds etcd and the programs of a control plane")
	}
	dir, token, ports := t.TempDir(), rand.Text(), freePorts(t, 3)
	write := func(name string, data []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	keyFile := write("accounts.key", pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))

	clients, peers := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	etcdEnded := launch(t, filepath.Join(bin, "etcd"), "--data-dir="+filepath.Join(dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	serverEnded := launch(
		t,
		filepath.Join(bin, "kube-apiserver"),
		"--etcd-servers="+clients,
		"--cert-dir="+dir,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port="+ports[2],
		"--endpoint-reconciler-type=none",
		"--token-auth-file="+write(
			"tokens.csv",
			[]byte(token+",test,test,system:masters\n"),
		),
		"--authorization-mode=RBAC",
		"--service-account-key-file="+keyFile,
		"--service-account-signing-key-file="+keyFile,
		"--service-account-issuer=https://simrun.invalid",
		"--service-cluster-ip-range=10.0.0.0/24",
		"--enable-priority-and-fairness=false",
		"--etcd-compaction-interval=0",
		// These two wait for controllers to finish their work.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		// The watch cache streams a first listing only from etcd 3.4.31 on. Without the cache any etcd will do.
		"--watch-cache-sizes="+uncached+"#0",
	)

	server := endpoint{
		url:          "https://127.0.0.1:" + ports[2],
		token:        token,
		certificates: filepath.Join(dir, "apiserver.crt"),
	}
	await := func(what string, done func() bool) {
		for deadline := time.Now().Add(patience); !done(); {
			require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
			select {
			case <-etcdEnded:
				t.Fatal("etcd ended")
			case <-serverEnded:
				t.Fatal("kube-apiserver ended")
			case <-time.After(500 * time.Millisecond):
			}
		}
	}
	serves := func(path string) func() bool {
		return func() bool {
			response, err := server.open(request{method: http.MethodGet, path: path})
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		}
	}
	roots := x509.NewCertPool()
	await("a certificate", func() bool {
		certificates, err := os.ReadFile(server.certificates)
		return err == nil && roots.AppendCertsFromPEM(certificates)
	})
	transport := &http.Transport{
		TLSClientConfig:       &tls.Config{RootCAs: roots},
		ForceAttemptHTTP2:     true,
		ResponseHeaderTimeout: patience,
	}
	t.Cleanup(transport.CloseIdleConnections)
	server.transport = transport
	await("readiness", serves("/readyz"))
	await("the default namespace", serves("/api/v1/namespaces/default"))
	for _, s := range subjects {
		if s.custom() {
			server.must(
				t,
				request{
					method: http.MethodPost,
					path:   "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
					body:   definition(s),
				},
			)
			await(s.resource, serves(s.collection()+"?resourceVersion=0"))
		}
	}
	return server
}

// definition has no schema: the tests of providers/fake/internal/conformance compare objects with the real ones.
func definition(s subject) string {
	return fmt.Sprintf(`{"metadata": {"name": "%[1]s.cluster.x-k8s.io"}, "spec": {
		"group": "cluster.x-k8s.io", "scope": "Namespaced", "names": {"plural": %[1]q, "kind": %[2]q},
		"versions": [{"name": "v1beta1", "served": true, "storage": true,
			"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
			"subresources": {"status": {}, "scale": {
				"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas", "labelSelectorPath": ".status.selector"}}}]}}`,
		s.resource, s.kind)
}

func freePorts(t *testing.T, n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// launch runs a program until the test ends. If it ends before then, the test shows its last words.
func launch(t *testing.T, program string, args ...string) <-chan struct{} {
	var log strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	require.NoError(t, cmd.Start())
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = cmd.Wait()
	}()
	t.Cleanup(func() {
		select {
		case <-ended:
			t.Errorf("%s ended early: %v\n%s", program, err, log.String()[max(0, log.Len()-2000):])
		default:
			_ = cmd.Process.Kill() // It fails only if the program has just ended.
			<-ended
		}
	})
	return ended
}
