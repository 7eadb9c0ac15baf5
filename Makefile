GOLANGCI_LINT_VERSION := v2.12.2
GOLANGCI_LINT ?= golangci-lint
VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
# The image that a release tells a Mac to run. Without one, it says how to build one.
PUBLISHED_IMAGE ?=
SHA256SUM = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
# Fewer collections save the compiler a tenth of its time or more, and change neither its output nor the cache.
THRIFTY := GOGC=400 GOMEMLIMIT=2GiB

.PHONY: build install corpus karpenter test test-all differential lint install-lint bench dist arm64 arm64-quick

build:
	$(THRIFTY) go build -ldflags '-s -w' -o bin/simrun ./cmd/simrun

install:
	$(THRIFTY) go install -ldflags '-s -w' ./cmd/simrun

corpus: build
	bin/simrun builtin:

bin/karpenter: tools/karpenter/go.mod
	$(THRIFTY) CGO_ENABLED=0 go -C tools/karpenter build -o ../../$@ github.com/aws/karpenter-provider-aws/cmd/controller

bin/descheduler: tools/descheduler/go.mod
	$(THRIFTY) CGO_ENABLED=0 go -C tools/descheduler build -o ../../$@ sigs.k8s.io/descheduler/cmd/descheduler

karpenter: build bin/karpenter bin/descheduler
	bin/simrun builtin:karpenter --binary bin/karpenter --binary bin/descheduler --fail-on skipped

test:
	go test -short -timeout 30m ./...

test-all:
	go test -timeout 40m ./...
	go -C examples/digitalocean test ./...
	go -C examples/hetzner test .

differential:
	@test -n "$(SIMRUN_KUBE_BIN)" || { echo 'Set SIMRUN_KUBE_BIN to a folder that holds kube-apiserver, kube-scheduler and etcd. See docs/fidelity.md.' >&2; exit 2; }
	SIMRUN_KUBE_BIN="$(abspath $(SIMRUN_KUBE_BIN))" go test -count 1 -timeout 60m -v ./internal/apiserver/differential

# The test that it leaves out takes longer under emulation than all the others.
arm64-quick:
	tools/arm64/supervisor -test.skip=TestTheSeedDecidesEverything

arm64: build
	tools/arm64/supervisor
	tools/arm64/escalator

lint:
	$(THRIFTY) go vet ./...
	$(GOLANGCI_LINT) run ./...
	actionlint $(wildcard deploy/github-*.yml .github/workflows/*.yml)
	cd examples/digitalocean && go vet ./... && $(GOLANGCI_LINT) run ./...
	cd examples/hetzner && go vet ./... && $(GOLANGCI_LINT) run ./...

install-lint:
	go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

bench:
	go test -run '^$$' -bench . -benchtime 1x -cpu 1 -timeout 60m ./internal/testing/bench
	go test -run '^$$' -bench . -benchtime 3x -cpu 1 -timeout 60m ./providers/binary

ARCHIVES = $(PLATFORMS:%=dist/simrun-$(VERSION)-%.tar.gz)

dist: $(ARCHIVES)
	cd dist && $(SHA256SUM) $(notdir $(ARCHIVES)) > SHA256SUMS.part && mv SHA256SUMS.part SHA256SUMS

dist/simrun-$(VERSION)-%.tar.gz: build
	mkdir -p dist/$*/completions
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) CGO_ENABLED=0 $(THRIFTY) go build -trimpath \
		-ldflags "-s -w -X $$(go list -m)/cmd/simrun/command.publishedImage=$(PUBLISHED_IMAGE)" -o dist/$*/simrun ./cmd/simrun
	bin/simrun completion bash > dist/$*/completions/simrun.bash
	bin/simrun completion zsh > dist/$*/completions/_simrun
	bin/simrun completion fish > dist/$*/completions/simrun.fish
	cp LICENSE README.md dist/$*
	tar -czf $@.part -C dist/$* simrun completions LICENSE README.md
	mv $@.part $@
	rm -r dist/$*
