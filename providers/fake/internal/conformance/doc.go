// Package conformance holds the test that checks what the cloud fakes answer over the corpus
// against the real services' published descriptions. See docs/fidelity.md.
package conformance
