module github.com/simrun/simrun/examples/digitalocean

go 1.26.7

require (
	github.com/digitalocean/godo v1.244.0
	github.com/simrun/simrun v0.0.0
)

// Your own module needs no such line.
replace github.com/simrun/simrun => ../..
