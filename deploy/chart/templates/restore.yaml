{{- $archive := .Values.archive | default dict }}
{{- if and $archive.url (not (.Values.job).command) }}
# This never runs by itself. It is the pattern for `kubectl create job --from`.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "worldmesh.name" . }}-restore
  labels: {{- include "worldmesh.labels" (list . "restore") | nindent 4 }}
spec:
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      # An interrupted restore can be repeated, but a refusal will not mend itself.
      backoffLimit: 3
      podFailurePolicy:
        rules:
          - {action: FailJob, onExitCodes: {operator: In, values: [2]}}
      template:
        metadata:
          labels: {{- include "worldmesh.selector" (list . "restore") | nindent 12 }}
          annotations: {{ toJson .Values.node.podAnnotations }}
        spec:
          restartPolicy: Never
          {{- include "worldmesh.confinedPod" 65532 | nindent 10 }}
          {{- include "worldmesh.scheduling" (list . .Values.node) | nindent 10 }}
          containers:
            - name: restore
              image: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
              imagePullPolicy: {{ .Values.image.pullPolicy }}
              args:
                - restore
                - --cluster={{ .Values.cluster }}
                - --redis-file=/etc/worldmesh/redis/url
                - --log-level={{ .Values.log.level }}
                - --log-format={{ .Values.log.format }}
              env:
                {{- include "worldmesh.archiveEnv" $archive | nindent 16 }}
                {{- include "worldmesh.extraEnv" .Values.node | nindent 16 }}
              terminationMessagePolicy: FallbackToLogsOnError
              resources: {{ toJson .Values.node.resources }}
              {{- include "worldmesh.confinedContainer" . | nindent 14 }}
              volumeMounts:
                - {name: redis, mountPath: /etc/worldmesh/redis, readOnly: true}
                {{- if $archive.existingSecret }}
                - {name: archive, mountPath: /etc/worldmesh/archive, readOnly: true}
                {{- end }}
                {{- range .Values.node.extraVolumeMounts }}
                - {{ toJson . }}
                {{- end }}
          volumes:
            - name: redis
              secret: {secretName: {{ include "worldmesh.secretName" (list . "redis") }}, defaultMode: 0440}
            {{- with $archive.existingSecret }}
            - name: archive
              secret: {secretName: {{ quote . }}, defaultMode: 0440}
            {{- end }}
            {{- range .Values.node.extraVolumes }}
            - {{ toJson . }}
            {{- end }}
{{- end }}
