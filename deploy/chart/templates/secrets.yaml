{{- $name := include "worldmesh.name" . }}

{{- /* What the release's Secret holds under a key, or else new random text. Takes (list $ SECTION KEY). */}}
{{- define "worldmesh.kept" -}}
{{- $name := printf "%s-%s" (include "worldmesh.name" (first .)) (index . 1) -}}
{{- $secret := lookup "v1" "Secret" (first .).Release.Namespace $name -}}
{{- dig "data" (last .) "" $secret | b64dec | default (randAlphaNum 48) -}}
{{- end }}

{{- $token := .Values.admin.token | default (include "worldmesh.kept" (list . "admin" "token")) }}
{{- $signing := .Values.players.secret | default (include "worldmesh.kept" (list . "players" "secret")) }}
{{- $secrets := dict "admin" (dict "token" $token) "players" (dict "secret" $signing) }}

{{- $nats := dict "url" .Values.nats.url }}
{{- if include "worldmesh.bundled" .Values.nats }}
  {{- $password := include "worldmesh.kept" (list . "nats" "password") }}
  {{- $nats = dict "password" $password "url" (printf "nats://worldmesh:%s@%s-nats:4222" $password $name) }}
  {{- $_ := set $nats "auth.conf" (printf "authorization {user: worldmesh, password: %q}\n" $password) }}
{{- end }}
{{- $_ := set $secrets "nats" $nats }}

{{- $redis := dict "url" .Values.redis.url }}
{{- if include "worldmesh.bundled" .Values.redis }}
  {{- $password := include "worldmesh.kept" (list . "redis" "password") }}
  {{- $redis = dict "password" $password "url" (printf "redis://:%s@%s-redis:6379" $password $name) }}
  {{- $_ := set $redis "auth.conf" (printf "requirepass %s\n" $password) }}
{{- end }}
{{- $_ := set $secrets "redis" $redis }}

{{- /* Nodes check the authority and not the host, so one certificate serves all. The authority's key is dropped. */}}
{{- if not .Values.mesh.existingSecret }}
  {{- $mesh := dict }}
  {{- range $key, $value := (lookup "v1" "Secret" .Release.Namespace (printf "%s-mesh" $name)).data }}
    {{- $_ := set $mesh $key (b64dec $value) }}
  {{- end }}
  {{- if not $mesh }}
    {{- $authority := genCA (printf "%s authority" $name) 3650 }}
    {{- $node := genSignedCert $name nil (list $name) 3650 $authority }}
    {{- $mesh = dict "ca.crt" $authority.Cert "tls.crt" $node.Cert "tls.key" $node.Key }}
  {{- end }}
  {{- $_ := set $secrets "mesh" $mesh }}
{{- end }}

{{- range $section, $data := $secrets }}
{{- if not (get $.Values $section).existingSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-{{ $section }}
  labels: {{- include "worldmesh.labels" (list $ $section) | nindent 4 }}
data:
  {{- range $key, $value := $data }}
  {{ $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
{{- end }}
