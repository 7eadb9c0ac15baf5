// Package bench holds the benchmarks of whole runs, which `make bench` starts. They assert no figure.
// They are tests because a synctest bubble needs a *testing.T.
package bench
