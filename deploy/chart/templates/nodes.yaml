{{- $name := include "worldmesh.name" . }}
{{- $files := .Values.worldConfigMap.files }}
{{- range $key, $_ := .Values.worlds }}
  {{- $files = append $files (printf "%s.json" $key) }}
{{- end }}
{{- $archive := .Values.archive | default dict }}
{{- /* What nodes read from files at start, as far as the values give it. A change replaces the pods. */}}
{{- $read := list .Values.worlds .Values.admin.token .Values.players.secret .Values.nats.url .Values.redis.url }}
{{- $digest := toJson $read | sha256sum }}

{{- range $poolName, $pool := include "worldmesh.pools" . | fromJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $poolName }}
  labels: {{- include "worldmesh.labels" (list $ "node") | nindent 4 }}
spec:
  {{- if not $pool.autoscaling.enabled }}
  replicas: {{ int $pool.replicas }}
  {{- end }}
  # A new node has taken its share of regions before an old one leaves.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "worldmesh.selector" (list $ "node") | nindent 6 }}
      worldmesh/pool: {{ quote $poolName }}
  template:
    metadata:
      labels: {{- include "worldmesh.selector" (list $ "node") | nindent 8 }}
        worldmesh/pool: {{ quote $poolName }}
      annotations: {{- merge (dict "worldmesh/files" $digest) $pool.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "worldmesh.confinedPod" 65532 | nindent 6 }}
      {{- include "worldmesh.scheduling" (list $ $pool) | nindent 6 }}
      # The last five seconds are for requests in flight and for telemetry.
      terminationGracePeriodSeconds: {{ add $.Values.drain.delaySeconds $.Values.drain.timeoutSeconds 5 }}
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "worldmesh.selector" (list $ "node") | nindent 14 }}
              worldmesh/pool: {{ quote $poolName }}
        {{- end }}
      containers:
        - name: node
          image: {{ printf "%s:%s" $.Values.image.repository $.Values.image.tag | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            - serve
            {{- range $files }}
            - /etc/worldmesh/worlds/{{ . }}
            {{- end }}
            - --name=$(POD_NAME)
            - --cluster={{ $.Values.cluster }}
            - --listen=:8080
            - --mesh-listen=:7400
            - --mesh-advertise=$(POD_IP)
            - --mesh-cert=/etc/worldmesh/mesh/tls.crt
            - --mesh-key=/etc/worldmesh/mesh/tls.key
            - --mesh-ca=/etc/worldmesh/mesh/ca.crt
            - --nats-file=/etc/worldmesh/nats/url
            - --redis-file=/etc/worldmesh/redis/url
            - --wait-replicas={{ int $.Values.redis.waitReplicas }}
            - --stop-timeout={{ int $.Values.drain.timeoutSeconds }}s
            - --log-level={{ $.Values.log.level }}
            - --log-format={{ $.Values.log.format }}
            {{- if $.Values.players.guests }}
            - --allow-guests
            {{- end }}
            {{- range $name, $value := $.Values.players.login }}
            {{- if $value }}
            - {{ printf "--token-%s=%s" $name $value | quote }}
            {{- end }}
            {{- end }}
            {{- if $archive.url }}
            {{- $flags := dict "keepInstants" "keep-instants" "keepHourly" "keep-hourly" "keepDaily" "keep-daily" }}
            {{- range $key, $flag := set $flags "size" "archive-size" }}
            {{- with get $archive $key | toString }}
            - --{{ $flag }}={{ . }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- range $pool.areas }}
            {{- $corners := printf "%d,%d,%d,%d" (int64 .minX) (int64 .minZ) (int64 .maxX) (int64 .maxZ) }}
            - {{ printf "--area=%s:%s" .world $corners | quote }}
            {{- end }}
            {{- range $pool.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            # As variables, these also serve the commands that are run with kubectl exec.
            - {name: WORLDMESH_ADMIN_TOKEN_FILE, value: /etc/worldmesh/admin/token}
            - {name: WORLDMESH_PLAYER_SECRET_FILE, value: /etc/worldmesh/players/secret}
            - {name: TMPDIR, value: /var/spool/worldmesh}
            {{- if $archive.url }}
            {{- include "worldmesh.archiveEnv" $archive | nindent 12 }}
            {{- end }}
            {{- with $.Values.otlp.endpoint }}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }}}
            - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: {{ $.Values.otlp.protocol }}}
            {{- end }}
            {{- include "worldmesh.extraEnv" $pool | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: mesh, containerPort: 7400}
          # A node reads its world files before it listens. /healthz holds while it waits for NATS or Redis.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          {{- with int $.Values.drain.delaySeconds }}
          lifecycle:
            preStop: {sleep: {seconds: {{ . }}}}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson $pool.resources }}
          {{- include "worldmesh.confinedContainer" $ | nindent 10 }}
          volumeMounts:
            - {name: spool, mountPath: /var/spool/worldmesh}
            {{- range list "admin" "players" "mesh" "nats" "redis" }}
            - {name: {{ . }}, mountPath: /etc/worldmesh/{{ . }}, readOnly: true}
            {{- end }}
            {{- if $archive.existingSecret }}
            - {name: archive, mountPath: /etc/worldmesh/archive, readOnly: true}
            {{- end }}
            {{- if $files }}
            - {name: worlds, mountPath: /etc/worldmesh/worlds, readOnly: true}
            {{- end }}
            {{- range $pool.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        # Imports and exports wait here. With nowhere to write, a node would keep them in memory.
        - {name: spool, emptyDir: {}}
        {{- range list "admin" "players" "mesh" "nats" "redis" }}
        - name: {{ . }}
          secret: {secretName: {{ include "worldmesh.secretName" (list $ .) }}, defaultMode: 0440}
        {{- end }}
        {{- with $archive.existingSecret }}
        - name: archive
          secret: {secretName: {{ quote . }}, defaultMode: 0440}
        {{- end }}
        {{- if $files }}
        - name: worlds
          configMap: {name: {{ $.Values.worldConfigMap.name | default (printf "%s-worlds" $name) | quote }}}
        {{- end }}
        {{- range $pool.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
