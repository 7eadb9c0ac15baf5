// Package bench holds the benchmarks of whole runs, which `make bench` starts.
package bench
