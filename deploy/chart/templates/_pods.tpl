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

{{/*
The GOMEMLIMIT for a container's resources, or nothing if they set no memory limit. Go cannot see the limit, and lets
its heap double between collections. A tenth is left for the binary itself and the kernel's buffers.
*/}}
{{- define "worldmesh.goMemoryLimit" -}}
{{- with dig "limits" "memory" "" (. | default dict) -}}
{{- $units := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 -}}
{{- $units = merge $units (dict "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776) -}}
{{- $unit := regexFind "[A-Za-z]*$" (toString .) -}}
{{- with mulf (trimSuffix $unit (toString .)) (get $units $unit) 0.9 | int64 }}{{ . }}{{ end -}}
{{- end -}}
{{- end }}

{{/* The variables that name the archive and its keys. Takes .Values.archive. */}}
{{- define "worldmesh.archiveEnv" -}}
- {name: WORLDMESH_ARCHIVE, value: {{ quote .url }}}
{{- if .existingSecret }}
- {name: AWS_SHARED_CREDENTIALS_FILE, value: /etc/worldmesh/archive/credentials}
{{- end }}
{{- end }}

{{/* The user's variables, and GOMEMLIMIT unless it is among them. Takes .Values.node or a pool. */}}
{{- define "worldmesh.extraEnv" -}}
{{- $limit := include "worldmesh.goMemoryLimit" .resources }}
{{- range .extraEnv }}
{{- if eq .name "GOMEMLIMIT" }}{{ $limit = "" }}{{ end }}
- {{ toJson . }}
{{- end }}
{{- with $limit }}
- {name: GOMEMLIMIT, value: {{ quote . }}}
{{- end }}
{{- end }}
