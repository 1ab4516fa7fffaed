{{- if (.Values.job).command }}
{{- $name := include "worldmesh.name" . }}
{{- $job := .Values.job }}
{{- $shared := gt (int $job.pods) 1 }}
{{- $files := .Values.worldConfigMap.files }}
{{- range $key, $_ := .Values.worlds }}
  {{- $files = append $files (printf "%s.json" $key) }}
{{- end }}
{{- $outputs := join " " $job.outputs }}
{{- if ne (len $files) 1 }}
  {{- fail (printf "job: needs exactly one world file, got %d; use --set-file worlds.NAME=FILE" (len $files)) }}
{{- else if not (contains "/results/" $outputs) }}
  {{- fail "job.outputs: nothing would be kept; give a file on the volume, such as --out=/results/out.parquet" }}
{{- else if contains "/results/" (join " " $job.args) }}
  {{- fail "job.args: only one pod has /results, so its flags belong in job.outputs" }}
{{- else if and (eq $job.command "sweep") (contains "--every" $outputs) }}
  {{- fail "job.outputs: every pod of a sweep needs --every, so it belongs in job.args" }}
{{- else if lookup "v1" "Service" .Release.Namespace $name }}
  {{- fail "job.command: this release serves worlds, and a Job would take their place; install another release" }}
{{- end }}

{{- if not $job.volume.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-results
  labels: {{- include "worldmesh.labels" (list . "results") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $job.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $job.volume.size }}}
{{- end }}

{{- /* One pod has the volume and writes the results. The helpers only compute, so they can run on any machine. */}}
{{- range $role, $pods := dict "writer" 1 "helpers" (sub (int $job.pods) 1) }}
{{- if $pods }}
{{- $writes := eq $role "writer" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each upgrade makes new ones.
  name: {{ $name }}-{{ $role }}-{{ $.Release.Revision }}
  labels: {{- include "worldmesh.labels" (list $ "node") | nindent 4 }}
spec:
  parallelism: {{ $pods }}
  completions: {{ $pods }}
  {{- if eq $job.command "run" }}
  # A run ends on every pod when one fails.
  backoffLimit: 0
  {{- else }}
  # A new pod does only what is missing. An eviction is no failure, and bad input will not mend itself.
  backoffLimit: {{ int $job.retries }}
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
      - {action: FailJob, onExitCodes: {operator: In, values: [2]}}
  {{- end }}
  template:
    metadata:
      labels: {{- include "worldmesh.selector" (list $ "node") | nindent 8 }}
      annotations: {{ toJson $.Values.node.podAnnotations }}
    spec:
      restartPolicy: Never
      {{- include "worldmesh.confinedPod" 65532 | nindent 6 }}
      {{- include "worldmesh.scheduling" (list $ $.Values.node) | nindent 6 }}
      containers:
        - name: {{ $job.command }}
          image: {{ printf "%s:%s" $.Values.image.repository $.Values.image.tag | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            - {{ $job.command }}
            - /etc/worldmesh/worlds/{{ first $files }}
            - --log-level={{ $.Values.log.level }}
            - --log-format={{ $.Values.log.format }}
            {{- if and $shared (eq $job.command "run") }}
            - --nodes={{ int $job.pods }}
            - --run-id={{ $.Release.Namespace }}-{{ $name }}-{{ $.Release.Revision }}
            - --mesh-listen=:7400
            - --mesh-advertise=$(POD_IP)
            - --mesh-cert=/etc/worldmesh/mesh/tls.crt
            - --mesh-key=/etc/worldmesh/mesh/tls.key
            - --mesh-ca=/etc/worldmesh/mesh/ca.crt
            {{- end }}
            {{- range concat $job.args (ternary $job.outputs list $writes) }}
            - {{ toString . | toJson }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- if $shared }}
            - name: WORLDMESH_NATS
              valueFrom: {secretKeyRef: {name: {{ include "worldmesh.secretName" (list $ "nats") }}, key: url}}
            {{- end }}
            {{- if and (eq $job.command "sweep") (contains "--stats" $outputs) }}
            # Helpers keep the ticks for the writer. An --every among the arguments takes the place of this.
            - {name: WORLDMESH_EVERY, value: "1"}
            {{- end }}
            {{- include "worldmesh.extraEnv" $.Values.node | nindent 12 }}
          ports:
            - {name: mesh, containerPort: 7400}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson $.Values.node.resources }}
          {{- include "worldmesh.confinedContainer" $ | nindent 10 }}
          volumeMounts:
            {{- range list "worlds" "mesh" "nats" }}
            - {name: {{ . }}, mountPath: /etc/worldmesh/{{ . }}, readOnly: true}
            {{- end }}
            {{- if $writes }}
            - {name: results, mountPath: /results}
            {{- end }}
            {{- range $.Values.node.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: worlds
          configMap: {name: {{ $.Values.worldConfigMap.name | default (printf "%s-worlds" $name) | quote }}}
        {{- range list "mesh" "nats" }}
        - name: {{ . }}
          secret: {secretName: {{ include "worldmesh.secretName" (list $ .) }}, defaultMode: 0440}
        {{- end }}
        {{- if $writes }}
        - name: results
          persistentVolumeClaim:
            claimName: {{ $job.volume.existingClaim | default (printf "%s-results" $name) | quote }}
        {{- end }}
        {{- range $.Values.node.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
