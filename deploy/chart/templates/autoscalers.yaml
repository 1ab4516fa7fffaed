{{- range $poolName, $pool := include "worldmesh.pools" . | fromJson }}
{{- with $pool.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "worldmesh.name" $ }}-{{ $poolName }}
  labels: {{- include "worldmesh.labels" (list $ "node") | nindent 4 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "worldmesh.name" $ }}-{{ $poolName }}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    {{- with .cpuPercent }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ int . }}}
    {{- end }}
    {{- with .tickLoad }}
    - type: Pods
      pods:
        metric: {name: worldmesh_tick_load}
        target: {type: AverageValue, averageValue: {{ mulf . 1000 | int }}m}
    {{- end }}
  behavior:
    # Load reaches a new node only as regions move to it, so each step is given time to show.
    scaleUp:
      stabilizationWindowSeconds: 30
      policies:
        - {type: Percent, value: 50, periodSeconds: 30}
        - {type: Pods, value: 2, periodSeconds: 30}
    scaleDown:
      stabilizationWindowSeconds: 300
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
{{- end }}
{{- end }}
{{- end }}
