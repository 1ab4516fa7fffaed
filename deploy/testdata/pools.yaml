node:
  autoscaling: {minReplicas: 1, tickLoad: 0.6}
pools:
  west:
    areas: [{world: meadow, minX: -30000000, minZ: 0, maxX: 128, maxZ: 256}]
    autoscaling: {minReplicas: 2}
    nodeSelector: {topology.kubernetes.io/zone: west}
    podAnnotations: {owner: "a: b"}
  east:
    areas: [{world: meadow, minX: 128, minZ: 0, maxX: 30000000, maxZ: 256}]
    autoscaling: {cpuPercent: 0, tickLoad: 1.5}
    extraEnv: [{name: GOMAXPROCS, value: "2"}]
ingress: {enabled: true, host: "*.example.com", className: front, tlsSecret: front}
monitoring: {serviceMonitor: true, rules: true, dashboard: true, labels: {release: prometheus}}
players: {guests: true}
