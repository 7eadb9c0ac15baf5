GOLANGCI_LINT_VERSION := v2.12.2
GOLANGCI_LINT ?= golangci-lint
VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: build corpus karpenter test test-all differential lint install-lint bench dist always

build:
	go build -ldflags '-s -w' -o bin/simrun ./cmd/simrun

corpus: build
	bin/simrun builtin:

bin/karpenter: tools/karpenter/go.mod
	CGO_ENABLED=0 go -C tools/karpenter build -o ../../$@ github.com/aws/karpenter-provider-aws/cmd/controller

karpenter: build bin/karpenter
	bin/simrun builtin:karpenter --binary bin/karpenter --fail-on skipped

test:
	go test -short -timeout 30m ./...

test-all:
	go test -timeout 40m ./...
	go -C examples/digitalocean test ./...

differential:
	@test -n "$(SIMRUN_KUBE_BIN)" || { echo 'Set SIMRUN_KUBE_BIN to a folder that holds kube-apiserver, kube-scheduler and etcd. See docs/fidelity.md.' >&2; exit 2; }
	SIMRUN_KUBE_BIN="$(abspath $(SIMRUN_KUBE_BIN))" go test -count 1 -timeout 60m -v ./internal/apiserver/differential

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	actionlint $(wildcard deploy/github-*.yml .github/workflows/*.yml)
	cd examples/digitalocean && go vet ./... && $(GOLANGCI_LINT) run ./...

install-lint:
	go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

bench:
	go test -run '^$$' -bench . -benchtime 1x -cpu 1 -timeout 60m ./internal/testing/bench
	go test -run '^$$' -bench . -benchtime 3x -cpu 1 -timeout 60m ./providers/binary

dist: $(PLATFORMS:%=dist/simrun-$(VERSION)-%.tar.gz)

dist/simrun-$(VERSION)-%.tar.gz: always
	mkdir -p dist/$*
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) CGO_ENABLED=0 \
		go build -trimpath -ldflags '-s -w' -o dist/$*/simrun ./cmd/simrun
	cp LICENSE README.md dist/$*
	tar -czf $@.part -C dist/$* simrun LICENSE README.md
	mv $@.part $@
	rm -r dist/$*
