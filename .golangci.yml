version: "2"

run:
  build-tags: [chaos, deploy]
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
      rules:
        portable:
          files: ["**/portable/*.go", "!$test"]
          deny:
            - {pkg: github.com/worldmesh/worldmesh, desc: portable stands alone}
        codec:
          files: ["**/codec/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/worldmesh/worldmesh/internal/base/suggest]
          deny:
            - {pkg: github.com/worldmesh/worldmesh, desc: codec stands alone}
        meta:
          files: ["**/meta/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/worldmesh/worldmesh/codec]
          deny:
            - {pkg: github.com/worldmesh/worldmesh, desc: meta imports only codec}
        ecs:
          files: ["**/ecs/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/worldmesh/worldmesh/codec
            - github.com/worldmesh/worldmesh/meta
            - github.com/worldmesh/worldmesh/internal/base/cache
            - github.com/worldmesh/worldmesh/internal/base/order
            - github.com/worldmesh/worldmesh/internal/base/suggest
          deny:
            - {pkg: github.com/worldmesh/worldmesh, desc: ecs imports only codec and meta}
        pure:
          files: ["**/world/*.go", "**/shard/*.go", "!$test"]
          deny:
            - {pkg: github.com/worldmesh/worldmesh/cluster, desc: a region does no I/O}
            - {pkg: github.com/worldmesh/worldmesh/actors, desc: a region does no I/O}
            - {pkg: net, desc: a region does no I/O}
            - {pkg: os, desc: a region does no I/O}
        door:
          files: ["!**/world/*.go", "!**/internal/engine/*.go"]
          deny:
            - {pkg: github.com/worldmesh/worldmesh/internal/patch/door, desc: use internal/engine}
        cluster:
          files: ["**/cluster/*.go", "!$test"]
          deny:
            - {pkg: github.com/worldmesh/worldmesh/actors, desc: "actors imports cluster, not the reverse"}
        game:
          files: ["**/game/**/*.go", "**/examples/**/*.go", "!$test"]
          deny:
            - {pkg: github.com/worldmesh/worldmesh/internal, desc: games use the public API alone}
            - {pkg: github.com/worldmesh/worldmesh/shard, desc: games never name a region}
            - {pkg: github.com/worldmesh/worldmesh/cluster, desc: games never name a node}
            - {pkg: github.com/worldmesh/worldmesh/actors, desc: games never name a node}

formatters:
  enable: [gofmt]
