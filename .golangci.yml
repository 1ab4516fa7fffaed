version: "2"

run:
  build-tags: [browsers, chaos, deploy, duckdb, frontier, s3, sdks]
  allow-serial-runners: true

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, nolintlint, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      exclude-functions: ["(*github.com/coder/websocket.Conn).CloseNow"]
    depguard:
      # The layers of docs/engine/architecture.md, lowest first. None may import one that is above it.
      rules:
        base:
          files: ["**/portable/*.go", "**/internal/base/**", "!$test"]
          list-mode: lax
          allow: [&base github.com/worldmesh/worldmesh/internal/base]
          deny: &project [{pkg: github.com/worldmesh/worldmesh, desc: it is a higher layer}]
        codec:
          files: ["**/codec/*.go", "!$test"]
          list-mode: lax
          allow: [*base]
          deny: *project
        meta:
          files: ["**/meta/*.go", "!$test"]
          list-mode: lax
          allow: [*base, &codec github.com/worldmesh/worldmesh/codec]
          deny: *project
        ecs:
          files: ["**/ecs/*.go", "!$test"]
          list-mode: lax
          allow: [*base, *codec, &meta github.com/worldmesh/worldmesh/meta]
          deny: *project
        wire:
          files: ["**/internal/region/**", "**/internal/wire/**", "!$test"]
          list-mode: lax
          allow:
            - *base
            - *codec
            - &ecs github.com/worldmesh/worldmesh/ecs
            - &region github.com/worldmesh/worldmesh/internal/region
            - &wire github.com/worldmesh/worldmesh/internal/wire
          deny: *project
        world:
          files: ["**/world/*.go", "**/internal/patch/**", "!$test"]
          list-mode: lax
          allow: [*base, *codec, *meta, *ecs, *region, *wire, &patch github.com/worldmesh/worldmesh/internal/patch]
          deny: *project
        engine:
          files: ["**/internal/engine/**", "**/internal/export/**", "**/shard/*.go", "!$test"]
          deny:
            - &mesh {pkg: github.com/worldmesh/worldmesh/internal/mesh, desc: it is a higher layer}
            - &cluster {pkg: github.com/worldmesh/worldmesh/cluster, desc: it is a higher layer}
            - &node {pkg: github.com/worldmesh/worldmesh/internal/node, desc: it is a higher layer}
            - &actors {pkg: github.com/worldmesh/worldmesh/actors, desc: it is a higher layer}
            - &sim {pkg: github.com/worldmesh/worldmesh/internal/sim, desc: it is a higher layer}
            - &app {pkg: github.com/worldmesh/worldmesh/internal/app, desc: it is a higher layer}
        below-shard:
          files: ["**/internal/engine/**", "**/internal/export/**", "!$test"]
          deny: [{pkg: github.com/worldmesh/worldmesh/shard, desc: it is a higher layer}]
        mesh:
          files: ["**/internal/mesh/**", "!$test"]
          deny: [*cluster, *node, *actors, *sim, *app]
        cluster:
          files: ["**/cluster/*.go", "!$test"]
          deny: [*node, *actors, *sim, *app]
        node:
          files: ["**/internal/node/**", "!$test"]
          deny: [*actors, *sim, *app]
        actors:
          files: ["**/actors/*.go", "!$test"]
          deny: [*sim, *app]
        sim:
          files: ["**/internal/sim/**", "!$test"]
          deny: [*app]
        rigs:
          files: ["!**/internal/rigs/**", "!$test"]
          deny: [{pkg: github.com/worldmesh/worldmesh/internal/rigs, desc: only tests use rigs}]

        pure:
          files:
            - "**/world/*.go"
            - "**/shard/*.go"
            - "**/internal/patch/**"
            - "**/internal/engine/**"
            - "**/internal/node/{pause,lookup,broadcast,session}/**"
            - "!$test"
          deny:
            - *mesh
            - *cluster
            - *actors
            - {pkg: net, desc: what decides does no I/O}
            - {pkg: os, desc: what decides does no I/O}
        door:
          files: ["!**/world/*.go", "!**/internal/engine/*.go"]
          deny:
            - {pkg: github.com/worldmesh/worldmesh/internal/patch/door, desc: use internal/engine}
        game:
          files: ["**/game/**/*.go", "**/examples/**/*.go", "!$test"]
          deny:
            - {pkg: github.com/worldmesh/worldmesh/internal, desc: games use the public API alone}
            - {pkg: github.com/worldmesh/worldmesh/shard, desc: games never name a region}
            - {pkg: github.com/worldmesh/worldmesh/cluster, desc: games never name a node}
            - {pkg: github.com/worldmesh/worldmesh/actors, desc: games never name a node}

formatters:
  enable: [gofmt]
