{{- /* The rules that values.schema.json cannot state. This file renders nothing. */ -}}

{{- range $section, $key := dict "admin" "token" "players" "secret" "nats" "url" "redis" "url" }}
  {{- $values := get $.Values $section }}
  {{- if and (get $values $key) $values.existingSecret }}
    {{- fail (printf "%s: give %s or existingSecret, not both" $section $key) }}
  {{- end }}
{{- end }}

{{- /* The schema's messages quote the value, and these may hold secrets. */}}
{{- with .Values.admin.token }}
  {{- if not (regexMatch "^[!-~]{16,}$" .) }}
    {{- fail "admin.token: must be at least 16 characters of ASCII, with no spaces" }}
  {{- end }}
{{- end }}
{{- with .Values.players.secret }}
  {{- if not (regexMatch "^[!-~]{32,}$" .) }}
    {{- fail "players.secret: must be at least 32 characters of ASCII, with no spaces" }}
  {{- else if eq . $.Values.admin.token }}
    {{- fail "players.secret: must differ from admin.token" }}
  {{- end }}
{{- end }}
{{- with .Values.players.login }}
  {{- if and (or .jwks .issuer .audience) (not (and .jwks .issuer .audience)) }}
    {{- fail "players.login: give all of jwks, issuer and audience, or none" }}
  {{- end }}
{{- end }}
{{- with .Values.nats.url }}
  {{- if not (regexMatch `^(nats|tls|wss?)://\S+$` .) }}
    {{- fail "nats.url: must be a URL such as nats://host:4222" }}
  {{- end }}
{{- end }}
{{- with .Values.redis.url }}
  {{- if not (regexMatch `^rediss?(\+sentinel|\+cluster)?://\S+$` .) }}
    {{- fail "redis.url: must be a URL such as redis://host:6379" }}
  {{- end }}
{{- end }}
{{- with (.Values.archive).url }}
  {{- if not (regexMatch `^(s3://[^@/\s]+(/\S*)?|file:///\S+)$` .) }}
    {{- fail "archive.url: must be s3://bucket/prefix or file:///path, with no credentials" }}
  {{- else if hasPrefix "file:" . }}
    {{- $path := printf "%s/" (trimPrefix "file://" .) }}
    {{- $mounted := false }}
    {{- range $.Values.node.extraVolumeMounts }}
      {{- $mounted = or $mounted (hasPrefix (printf "%s/" (trimSuffix "/" .mountPath)) $path) }}
    {{- end }}
    {{- if not $mounted }}
      {{- fail "archive.url: the root is read-only; mount a shared volume there, with node.extraVolumeMounts" }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if and .Values.redis.waitReplicas (include "worldmesh.bundled" .Values.redis) }}
  {{- fail "redis.waitReplicas: the chart's own Redis has no replica, so every write would fail; give redis.url" }}
{{- end }}
{{- if and .Values.ingress.enabled (not .Values.ingress.host) }}
  {{- fail "ingress.host: an Ingress needs a host, such as play.example.com" }}
{{- end }}

{{- $own := .Values.worldConfigMap }}
{{- if and .Values.worlds $own.name }}
  {{- fail "give worlds or worldConfigMap, not both" }}
{{- else if ne (empty $own.name) (empty $own.files) }}
  {{- fail "worldConfigMap: needs both name and files, the keys that are world files" }}
{{- end }}

{{- /* Helm cannot read a file that has comments, nor a ConfigMap of the user's. The nodes check those at start. */}}
{{- $served := ternary list (list "demo") (not (empty .Values.worlds)) }}
{{- $known := not $own.name }}
{{- range $key, $text := .Values.worlds }}
  {{- $name := (fromJson $text).Name }}
  {{- if not (contains "{" $text) }}
    {{- fail (printf "worlds.%s: must be the text of a world file; use --set-file worlds.%s=FILE" $key $key) }}
  {{- else if not $name }}
    {{- $known = false }}
  {{- else if has $name $served }}
    {{- fail (printf "worlds.%s: another file also has the Name %q" $key $name) }}
  {{- end }}
  {{- $served = append $served $name }}
{{- end }}

{{- range $name, $pool := include "worldmesh.pools" . | fromJson }}
  {{- $at := ternary "node" (printf "pools.%s" $name) (empty $.Values.pools) }}
  {{- if has $name (list "nats" "redis") }}
    {{- fail (printf "%s: that name is taken by the %s server" $at $name) }}
  {{- end }}
  {{- with $pool.autoscaling }}
    {{- if not .enabled }}
    {{- else if gt (int .minReplicas) (int .maxReplicas) }}
      {{- fail (printf "%s.autoscaling: minReplicas (%v) is above maxReplicas (%v)" $at .minReplicas .maxReplicas) }}
    {{- else if not (or .cpuPercent .tickLoad) }}
      {{- fail (printf "%s.autoscaling: needs cpuPercent or tickLoad above 0, or enabled: false" $at) }}
    {{- else if and .cpuPercent (not (dig "resources" "requests" "cpu" "" $pool)) }}
      {{- fail (printf "%s.autoscaling.cpuPercent: is a share of resources.requests.cpu, which is not set" $at) }}
    {{- end }}
  {{- end }}
  {{- range $i, $area := $pool.areas }}
    {{- if or (ge (int64 .minX) (int64 .maxX)) (ge (int64 .minZ) (int64 .maxZ)) }}
      {{- fail (printf "%s.areas[%d]: is empty: minX must be below maxX, and minZ below maxZ" $at $i) }}
    {{- else if and $known (not (has .world $served)) }}
      {{- fail (printf "%s.areas[%d]: no world has the Name %q; there is %s" $at $i .world (join ", " $served)) }}
    {{- end }}
  {{- end }}
{{- end }}
