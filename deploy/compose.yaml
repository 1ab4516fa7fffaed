# Three nodes with the demo world, on one machine. From the root of the module:
#
#   export WORLDMESH_ADMIN_TOKEN=$(openssl rand -hex 24)
#   docker compose -f deploy/compose.yaml up --build
#
# The nodes are at http://127.0.0.1:8080, 8081 and 8082, and their traces at http://127.0.0.1:16686.
name: worldmesh

x-node: &node
  build: {context: .., dockerfile: deploy/Dockerfile}
  depends_on: [nats, redis, jaeger]
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, worldmesh, status, "--server=http://127.0.0.1:8080", --retry-for=2s]
    interval: 5s
    start_period: 1m
  environment:
    WORLDMESH_ADMIN_TOKEN: ${WORLDMESH_ADMIN_TOKEN:?set it to a long random text}
    WORLDMESH_LISTEN: ":8080"
    WORLDMESH_MESH_LISTEN: ":7400"
    # The network holds only these services, and no port but HTTP is published.
    WORLDMESH_MESH_TRUSTED: "true"
    WORLDMESH_NATS: nats://nats:4222
    WORLDMESH_REDIS: redis://redis:6379
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://jaeger:4318/v1/traces

services:
  node-a:
    <<: *node
    command: [serve, --name=a, --mesh-advertise=node-a]
    ports: ["127.0.0.1:8080:8080"]
  node-b:
    <<: *node
    command: [serve, --name=b, --mesh-advertise=node-b]
    ports: ["127.0.0.1:8081:8080"]
  node-c:
    <<: *node
    command: [serve, --name=c, --mesh-advertise=node-c]
    ports: ["127.0.0.1:8082:8080"]

  nats:
    image: nats:2.15-alpine
    command: [--port=4222, --jetstream, --store_dir=/data]
    tmpfs: [/data]
    restart: unless-stopped

  redis:
    image: redis:8.2-alpine
    command: [
      redis-server, --port, "6379", --dir, /data, --save, "", --protected-mode, "no",
      --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction,
    ]
    volumes: ["redis:/data"]
    restart: unless-stopped

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    ports: ["127.0.0.1:16686:16686"]
    restart: unless-stopped

volumes:
  redis:
