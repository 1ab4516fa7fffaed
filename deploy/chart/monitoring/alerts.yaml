# Prometheus rules. docs/operate/monitoring.md says what to do about each alert.
groups:
  - name: worldmesh
    rules:
      - alert: WorldmeshDown
        expr: >-
          count by (namespace, job) (max_over_time(worldmesh_build_info[6h]))
          unless count by (namespace, job) (worldmesh_regions)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No node of {{ $labels.job }} is running regions, or none can be scraped.
      - alert: WorldmeshStorageFailing
        expr: sum by (namespace, job) (rate(worldmesh_storage_errors_total[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Storage keeps failing for {{ $labels.job }}, so writes are refused.
      - alert: WorldmeshRegionStopped
        expr: sum by (namespace, job) (worldmesh_regions_stopped) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} regions of {{ $labels.job }} cannot be read from storage."
      - alert: WorldmeshNodeRestarting
        expr: >-
          changes(process_start_time_seconds[15m]) > 2
          and on (job, instance) max_over_time(worldmesh_build_info[15m])
        labels: {severity: warning}
        annotations:
          summary: Node {{ $labels.instance }} has restarted {{ $value }} times in 15 minutes.
      - alert: WorldmeshTicksSkipped
        expr: rate(worldmesh_ticks_skipped_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Regions on {{ $labels.instance }} cannot keep up with the world's clock.
      - alert: WorldmeshWorldSlow
        expr: >-
          topk by (namespace, job, world) (1, worldmesh_slow_world_tick_seconds{world!=""})
          and on (namespace, job, world)
          count_over_time(max by (namespace, job, world) (worldmesh_slow_world_tick_seconds)[2m:15s]) > 6
        labels: {severity: warning}
        annotations:
          summary: >-
            World {{ $labels.world }} cannot keep up. Its costliest region, {{ $labels.region }}, takes
            {{ $value | humanizeDuration }} a tick, most of it in {{ $labels.system }}.
      - alert: WorldmeshCommitsSlow
        expr: >-
          histogram_quantile(0.99, sum by (namespace, job, le) (rate(worldmesh_commit_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One commit in a hundred of {{ $labels.job }} takes over {{ $value | humanizeDuration }}.
      - alert: WorldmeshArchiveBehind
        expr: min by (namespace, job) (worldmesh_archive_behind_seconds > 0) > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The archive of {{ $labels.job }} lacks the last {{ $value | humanizeDuration }}.
      - alert: WorldmeshOutboxBacklog
        expr: worldmesh_outbox_depth > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} parcels from {{ $labels.instance }} are not acknowledged."
      - alert: WorldmeshGameFaults
        expr: sum by (namespace, job) (increase(worldmesh_faults_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Game code in {{ $labels.job }} panicked, or made an entity that was set aside.
      - alert: WorldmeshDataUnreadable
        expr: sum by (namespace, job) (worldmesh_regions_unreadable) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} regions of {{ $labels.job }} hold data that their build cannot read."
      - alert: WorldmeshDeadLetters
        expr: sum by (namespace, job) (worldmesh_dead_letters) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} keeps {{ $value }} messages that nobody could take."
      - alert: WorldmeshRequestsFailing
        expr: >-
          sum by (namespace, job) (rate(worldmesh_request_seconds_count{status=~"5.."}[5m]))
          / sum by (namespace, job) (rate(worldmesh_request_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of API requests to {{ $labels.job }} fail."
      - alert: WorldmeshMixedVersions
        expr: count by (namespace, job) (count by (namespace, job, version) (worldmesh_build_info)) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has run {{ $value }} versions at once for an hour."
