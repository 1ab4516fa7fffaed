{{- with .Values.worlds }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "worldmesh.name" $ }}-worlds
  labels: {{- include "worldmesh.labels" (list $ "node") | nindent 4 }}
data:
  {{- range $key, $text := . }}
  {{ $key }}.json: {{ toJson $text }}
  {{- end }}
{{- end }}
