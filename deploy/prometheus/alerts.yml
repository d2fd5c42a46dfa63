# Every process reports the same tubes and ring, so those rules take the maximum.
groups:
  - name: salvo
    rules:
      - alert: SalvoUnreachable
        expr: absent(salvo_redis_up)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Salvo process answers Prometheus.

      - alert: SalvoRedisDown
        expr: salvo_redis_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use Redis. It accepts and sends nothing."

      - alert: SalvoRedisNearlyFull
        expr: max(salvo_redis_memory_short) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Redis is too full for new work. Raise maxmemory.

      - alert: SalvoRedisMayHaveLostWrites
        expr: time() - max by (cause) (salvo_redis_incident_timestamp_seconds) < 3600
        labels: { severity: warning }
        annotations:
          summary: "A {{ $labels.cause }} of Redis may have lost writes. The audit log has the span of time."

      - alert: SalvoRedisReplicaMissing
        expr: max(salvo_redis_replicas_missing) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Redis is running without a replica that it had.

      - alert: SalvoChangesUnconfirmed
        expr: sum(rate(salvo_unconfirmed_total[1m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Redis's replicas are too slow to confirm changes, so registrations and opt-outs are answered with 503.

      - alert: SalvoNoWorkers
        expr: max(salvo_ring_size) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No worker is on the ring, so nothing is sent.

      - alert: SalvoPlatformHeld
        expr: max by (app, platform) (salvo_sender_problem) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.app }} cannot send to {{ $labels.platform }}. Run `salvo doctor`."

      - alert: SalvoTubeStalled
        expr: max by (app, platform) (salvo_tube_oldest_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Pushes of {{ $labels.app }} to {{ $labels.platform }} have been due for over five minutes."

      - alert: SalvoBatchesBuried
        expr: max by (app, platform) (salvo_tube_buried) > 0
        labels: { severity: warning }
        annotations:
          summary: "Batches of {{ $labels.app }} for {{ $labels.platform }} kept failing, and wait for a kick."

      - alert: SalvoPushesFailing
        expr: >
          sum by (app, platform) (rate(salvo_pushes_total{outcome="failed"}[10m]))
          / sum by (app, platform) (rate(salvo_pushes_total{outcome=~"sent|invalid|failed"}[10m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of the pushes of {{ $labels.app }} to {{ $labels.platform }} fail."

      - alert: SalvoProviderSlow
        expr: >
          histogram_quantile(0.95, sum by (platform, le) (rate(salvo_provider_latency_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One reply in twenty for {{ $labels.platform }} takes over 2.5 s."
