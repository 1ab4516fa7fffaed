{{- $name := include "worldmesh.name" . }}
{{- $labels := merge (include "worldmesh.labels" (list . "node") | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {{- include "worldmesh.selector" (list . "node") | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: 15s
      authorization:
        credentials: {name: {{ include "worldmesh.secretName" (list . "admin") }}, key: token}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_worldmesh_pool], targetLabel: pool}
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  labels: {{- include "worldmesh.labels" (list . "dashboard") | nindent 4 }}
    grafana_dashboard: "1"
data: {{- (.Files.Glob "monitoring/dashboard.json").AsConfig | nindent 2 }}
{{- end }}
