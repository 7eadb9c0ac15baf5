// Package examples has no code of its own. Its tests use simrun as another module would, through the
// public packages alone, and docs/go-test.md shows them.
package examples
