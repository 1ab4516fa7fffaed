GOLANGCI_LINT_VERSION := 2.15.0

# The packages that start goroutines, or are shared by them.
CONCURRENT := ./actors/... ./cluster/... ./internal/mesh/... ./meta/... ./internal/app/api ./internal/app/gateway \
	./internal/base/cores ./internal/node/runner ./internal/app/sweep

# What `make image` builds, and what it calls the image.
PACKAGE ?= ./cmd/worldmesh
IMAGE ?= worldmesh:dev
IMAGE_FILE ?= dist/image.tar

export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: run build image test test-race test-portable test-valkey test-tables test-deploy soak chaos
.PHONY: lint lint-go lint-js bench bench-packages

# Starts the demo world on three embedded nodes.
run: build
	bin/worldmesh serve --nodes 3

build:
	go build -o bin/worldmesh ./cmd/worldmesh

FRONTIER := examples/frontier
.PHONY: play frontier test-frontier

# Starts the example game on three embedded nodes. SERVE takes more flags and world files.
play: frontier
	bin/frontier serve $(FRONTIER)/world.json $(FRONTIER)/crypt.json --web $(FRONTIER)/web/dist --nodes 3 \
		--view-chunks 4 --data worldmesh-data/frontier $(SERVE)

# Builds its client as any game's is built: from the packed SDK, and the types that its server writes.
frontier:
	scripts/ensure-tool.sh npm
	go build -o bin/frontier ./$(FRONTIER)
	bin/frontier gen --lang ts > $(FRONTIER)/web/game.d.ts
	rm -f bin/worldmesh-*.tgz
	npm pack --loglevel error --pack-destination bin ./client/browser
	cd $(FRONTIER)/web && npm ci --prefer-offline --no-audit --no-fund && \
		npm install --no-save --prefer-offline --no-audit --no-fund '$(CURDIR)'/bin/worldmesh-*.tgz && npm run build

# Checks the client's types, and plays the game through in Chromium.
test-frontier: frontier
	scripts/ensure-tool.sh chromium
	npm --prefix $(FRONTIER)/web run check
	go test -tags frontier -count 1 ./$(FRONTIER)/browsertest

# The tests of real servers mostly wait, so more run at once than a small machine has cores.
test:
	scripts/ensure-tool.sh redis-server chromium
	go test -p 4 -parallel 6 ./...
	go -C bench test ./...
	go -C scripts/api test ./...

test-race:
	scripts/ensure-tool.sh redis-server
	CGO_ENABLED=1 go test -race $(CONCURRENT)
	CGO_ENABLED=1 go test -race ./world -run 'Slic|Parallel'

# Runs the code that other processors get in place of assembly.
test-portable:
	go test -tags purego ./internal/patch/... ./ecs ./world ./game/field

test-valkey:
	scripts/ensure-tool.sh valkey-server
	WORLDMESH_TEST_REDIS=valkey-server go test ./cluster

# Reads the CSV and Parquet that we write with another's reader.
test-tables:
	scripts/ensure-tool.sh duckdb
	go test -tags duckdb -run DuckDB ./internal/app/results ./internal/app/cli

# Keeps an archive in a real S3 server, SeaweedFS.
.PHONY: test-s3
test-s3:
	scripts/ensure-tool.sh redis-server weed
	go test -tags s3 -run S3 ./internal/objects ./internal/app/cli

# Plays on a real cluster with the packed browser SDK, and with the C# SDK, whose build runs .NET's analyzers.
.PHONY: test-sdks
test-sdks:
	scripts/ensure-tool.sh redis-server npm dotnet
	test -x node_modules/.bin/tsc || npm ci --no-audit --no-fund
	go test -tags sdks -count 1 ./internal/app/sdktest

# Tests the inspector at length: in Chromium and Firefox, and against separate processes on NATS and Redis.
.PHONY: test-browsers
test-browsers:
	scripts/ensure-tool.sh redis-server chromium firefox-esr
	go test -tags browsers -count 1 -timeout 20m -run Thoroughly ./internal/app/inspector/browsertest

# Simulates 100,000 clusters through faults. A failure prints the command that replays it.
soak:
	go test ./shard -run WhateverFails -seeds 100000 -timeout 0
	go test ./internal/sim/simulator -run InstancesComeAndGo -instance-seeds 2000 -timeout 0

# Kills, freezes and cuts off real processes. CHAOS takes -seed, -rounds, -only and -outage.
chaos:
	scripts/ensure-tool.sh redis-server
	go test -tags chaos -count 1 -timeout 0 -v ./internal/rigs/chaos $(CHAOS)

# Installs the chart into a real control plane, and runs its pods under bubblewrap.
test-deploy:
	scripts/ensure-tool.sh redis-server redis-cli ko helm etcd kube-apiserver kube-controller-manager prometheus \
		docker-compose bwrap
	go test -tags deploy -count 1 -parallel 8 ./deploy

# Builds an OCI image with no container engine.
image:
	scripts/ensure-tool.sh ko
	env go run ./deploy/image -name '$(IMAGE)' -out '$(IMAGE_FILE)' $(if $(ARCH),-arch '$(ARCH)') '$(PACKAGE)'

lint: lint-go lint-js

.PHONY: linter warm
linter:
	@golangci-lint version 2>/dev/null | grep -qF 'version $(GOLANGCI_LINT_VERSION) ' || \
		GOBIN='$(CURDIR)/.tools/bin' \
		go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

# Compiles what lint and test-race will need.
warm: linter
	CGO_ENABLED=1 go build -race ./internal/app/cli

lint-go: linter
	go vet ./...
	env golangci-lint run ./...
	go -C scripts/api run .

# Records the exported API, which lint then holds every change to.
.PHONY: api
api:
	go -C scripts/api run . -write

# Checks the types, style and format of the inspector and the browser SDK, and the style of the example game.
lint-js:
	scripts/ensure-tool.sh npm
	npm ci --no-audit --no-fund
	npm run lint

# Prints the tables of docs/reference/performance.md, in about seven minutes.
bench:
	go -C bench run .

bench-packages:
	go test -run '^$$' -bench . -benchmem ./...

# Release archives, with their checksums, in dist/.
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

.PHONY: dist
dist:
	go run ./scripts/dist -version '$(VERSION)' $(TARGETS)
