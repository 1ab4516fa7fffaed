GOLANGCI_LINT_VERSION := 2.15.0

# The packages that start goroutines, or are shared by them.
CONCURRENT := ./actors/... ./cluster/... ./internal/mesh/... ./meta/... $(wildcard ./internal/api)

export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: soak chaos run build test test-race test-valkey lint lint-go lint-js bench

# Starts the demo world on three embedded nodes.
run: build
	bin/worldmesh serve --nodes 3

build:
	go build -o bin/worldmesh ./cmd/worldmesh

test:
	scripts/ensure-tool.sh redis-server chromium
	go test ./...
	go -C bench test ./...

test-race:
	scripts/ensure-tool.sh redis-server
	go test -race $(CONCURRENT)

test-valkey:
	scripts/ensure-tool.sh valkey-server
	WORLDMESH_TEST_REDIS=valkey-server go test ./cluster

# Simulates 100,000 clusters through faults. A failure prints the command that replays it.
soak:
	go test ./shard -run WhateverFails -seeds 100000 -timeout 0

# Kills, freezes and cuts off real processes. CHAOS takes -seed, -rounds, -only and -outage.
chaos:
	scripts/ensure-tool.sh redis-server
	go test -tags chaos -count 1 -timeout 0 -v ./internal/chaos $(CHAOS)

lint: lint-go lint-js

lint-go:
	@golangci-lint version 2>/dev/null | grep -qF 'version $(GOLANGCI_LINT_VERSION) ' || \
		GOBIN='$(CURDIR)/.tools/bin' \
		go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
	go vet ./...
	env golangci-lint run ./...

# Checks the types, style and format of the inspector and the browser SDK. Nothing else needs Node.
lint-js:
	scripts/ensure-tool.sh npm
	npm ci --no-audit --no-fund
	npm run lint

bench:
	go test -run '^$$' -bench . -benchmem ./...
	go -C bench run .
