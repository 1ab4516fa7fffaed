{{/* What every pod has. Takes the id of the image's user. */}}
{{- define "worldmesh.confinedPod" -}}
automountServiceAccountToken: false
# Every flag reads a WORLDMESH_* variable, and Kubernetes would make such variables from the names of Services.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "worldmesh.confinedContainer" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Where a pod may run, and how it pulls. Takes (list $ SECTION_OR_POOL). */}}
{{- define "worldmesh.scheduling" -}}
imagePullSecrets: {{ toJson (first .).Values.imagePullSecrets }}
{{- range $key, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}
