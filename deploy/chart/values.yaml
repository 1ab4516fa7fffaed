# The image of your game. `make image` builds this one, which has the stock game.
image:
  repository: worldmesh
  tag: dev
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Keeps releases on one NATS and Redis apart. Changing it starts an empty cluster.
cluster: worldmesh

# World files by name: --set-file worlds.meadow=meadow.json. With none, the demo world is served.
worlds: {}
# In place of `worlds`: a ConfigMap of your own, which may hold prefabs too, and which of its keys are world files.
worldConfigMap:
  name: ""
  files: []

# Pools of nodes by name. With none there is one, "main", that hosts everything. A pool may have `areas`, and may
# override any key of `node`:
#
#   pools:
#     west:
#       areas: [{world: meadow, minX: 0, minZ: 0, maxX: 1024, maxZ: 2048}]
#       autoscaling: {maxReplicas: 20}
#     rest: {}
pools: {}

node:
  # Used only when autoscaling is off.
  replicas: 3
  autoscaling:
    enabled: true
    minReplicas: 3
    maxReplicas: 10
    # The share of the CPU request to aim for, or 0 for none. It needs the metrics server.
    cpuPercent: 70
    # The worldmesh_tick_load to aim for on each node, in cores, or 0 for none. It needs a custom metrics adapter.
    tickLoad: 0
  # There is no CPU limit, because throttling stalls ticks and heartbeats. GOMEMLIMIT is set to 90% of the
  # memory limit, unless extraEnv has it.
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  podAnnotations: {}
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# With a command, sweep or run, the release is a Job on its one world file, and serves nothing. Its pods take their
# resources, scheduling, environment and volumes from `node`.
job:
  command: ""
  pods: 1
  # For every pod, such as [--ticks=1000, --seeds=1..500].
  args: []
  # For the one pod that has the volume, at /results, such as [--out=/results/sweep.parquet].
  outputs: []
  # How many of a sweep's pods may fail and be replaced.
  retries: 3
  # The chart makes a claim that outlives the release, unless given one.
  volume:
    existingClaim: ""
    size: 8Gi
    storageClass: ""

drain:
  # How long a pod that is being deleted goes on as before, while Services stop sending it requests.
  delaySeconds: 5
  # How long it may then spend on handing over and saving. The pod's grace period follows from these two.
  timeoutSeconds: 25

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Each secret that is not given is made at install, and kept by upgrades.
admin:
  token: ""
  # A Secret with the key `token`.
  existingSecret: ""
players:
  # Signs players' tokens. At least 32 characters.
  secret: ""
  # A Secret with the key `secret`.
  existingSecret: ""
  # Lets players in without a token.
  guests: false
  # A login service that signs tokens too: the https URL of its keys, and the issuer and audience in its tokens.
  login:
    jwks: ""
    issuer: ""
    audience: ""
mesh:
  # A Secret with tls.crt, tls.key and ca.crt, for mutual TLS between nodes.
  existingSecret: ""

# The chart runs one NATS server, unless given `url` or a Secret with the key `url`. That Secret's other keys are files
# in /etc/worldmesh/nats, for the URL to name, as in tls://host?ca=/etc/worldmesh/nats/ca.pem
nats:
  url: ""
  existingSecret: ""
  image: nats:2.15-alpine
  # A full directory takes about 240 MiB.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []

# The chart runs one Redis server, unless given `url` or a Secret with the key `url`.
redis:
  url: ""
  existingSecret: ""
  # Replicas of your own Redis that must have a write before it counts.
  waitReplicas: 0
  image: redis:8.2-alpine
  # Past this, writes are refused and nothing is lost. Keep it at half the memory limit: a rewrite of the log forks.
  maxMemory: 1gb
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}
  # Kubernetes lets no upgrade change these two.
  volume:
    size: 8Gi
    storageClass: ""
  nodeSelector: {}
  tolerations: []

# Continuous backup, for rewind and restore. With no url there is none. To fill an empty Redis from it:
# kubectl create job restore --from=cronjob/worldmesh-restore
archive:
  # s3://bucket/prefix, with ?region=NAME or ?endpoint=URL if need be. Or file:///path, on a volume that all nodes share.
  url: ""
  # A Secret with the key `credentials`, in the form of ~/.aws/credentials. Without it, give the pods a role, or the
  # AWS_* variables in node.extraEnv.
  existingSecret: ""
  # How long to keep every instant, each whole hour, and each midnight in UTC.
  keepInstants: 24h
  keepHourly: 3d
  keepDaily: 30d
  # The oldest history goes beyond this, such as 200GiB. With none there is no limit.
  size: ""

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the HTTP port, as the peers of a NetworkPolicy. With none, anyone may.
  httpFrom: []

log:
  level: info
  format: json

otlp:
  # A collector, such as http://collector:4318, or for grpc also collector:4317, which means TLS. Other OTEL_*
  # variables go in node.extraEnv.
  endpoint: ""
  protocol: http/protobuf

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  rules: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # The labels by which your Prometheus selects monitors and rules.
  labels: {}
