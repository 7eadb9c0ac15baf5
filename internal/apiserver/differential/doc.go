// Package differential holds the tests that compare the Kubernetes fake with a real API server, scheduler and controllers.
// They run only if SIMRUN_KUBE_BIN names a folder with those and etcd. See docs/fidelity.md.
package differential
