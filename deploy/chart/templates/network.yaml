{{- if .Values.networkPolicy.enabled }}
{{- $name := include "worldmesh.name" . }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "worldmesh.labels" (list . "node") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "worldmesh.selector" (list . "node") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
      {{- with .Values.networkPolicy.httpFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports: [{port: 7400}]
      from:
        - podSelector:
            matchLabels: {{- include "worldmesh.selector" (list . "node") | nindent 14 }}
{{- range $server, $port := dict "nats" 4222 "redis" 6379 }}
{{- if include "worldmesh.bundled" (get $.Values $server) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-{{ $server }}
  labels: {{- include "worldmesh.labels" (list $ $server) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "worldmesh.selector" (list $ $server) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ $port }}}]
      from:
        - podSelector:
            matchLabels: {{- include "worldmesh.selector" (list $ "node") | nindent 14 }}
        {{- if eq $server "redis" }}
        - podSelector:
            matchLabels: {{- include "worldmesh.selector" (list $ "restore") | nindent 14 }}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
