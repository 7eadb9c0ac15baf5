GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= golangci-lint
VERSION ?= $(shell git describe --tags --always --dirty)

.PHONY: build corpus test lint install-lint bench dist

build:
	go build -o bin/simrun ./cmd/simrun

corpus: build
	bin/simrun builtin:

test:
	go test -timeout 40m ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...

install-lint:
	go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

bench:
	go test -run '^$$' -bench . -benchtime 3x -cpu 1 -timeout 60m ./sim ./providers/escalator ./providers/binary
