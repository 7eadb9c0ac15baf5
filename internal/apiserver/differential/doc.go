// Package differential holds the tests that compare the Kubernetes fake with a real control plane.
// They run only if SIMRUN_KUBE_BIN names a folder with its programs and etcd. See docs/fidelity.md.
package differential
