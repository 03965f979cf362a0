groups:
  # For a scrape job named timecrypt, over every node's --metrics address.
  - name: timecrypt
    rules:
      - alert: TimeCryptNodeDown
        expr: up{job="timecrypt"} == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: The node does not answer.}
      - alert: TimeCryptShardsUnwritable
        # There are 64 shards, and one without a primary is in no node's figures.
        expr: >-
          sum by (job) (timecrypt_shards_led - timecrypt_shards_unwritable) < 64
          or absent(timecrypt_shards_led) and on () count(timecrypt_etcd_up)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: Some shards refuse writes or have no primary.}
      - alert: TimeCryptShardsDegraded
        expr: sum by (job) (timecrypt_shards_degraded) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Some shards lack a copy or are still moving.}
      - alert: TimeCryptEtcdUnreachable
        expr: timecrypt_etcd_up == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The node cannot reach etcd, which a failover needs."}
      - alert: TimeCryptDiskFailing
        expr: increase(timecrypt_disk_failures_total[10m]) > 0
        labels: {severity: critical}
        annotations: {summary: Writes to the node's disk have failed.}
      - alert: TimeCryptOverloaded
        expr: rate(timecrypt_overload_refusals_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The node keeps refusing calls for lack of slots or memory.}
      - alert: TimeCryptConnectionsRefused
        expr: rate(timecrypt_connections_refused_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The node keeps turning connections away.}
      - alert: TimeCryptNodesUnreachable
        expr: timecrypt_nodes_unreachable > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The frontend cannot reach some storage nodes.}
      - alert: TimeCryptDiskLow
        # Writes stop at a tenth or at 256 MiB, whichever is less.
        expr: timecrypt_disk_free_bytes / timecrypt_disk_size_bytes < 0.2
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Less than a fifth of the node's disk is free.}
      - alert: TimeCryptDiskFilling
        expr: >-
          timecrypt_disk_free_bytes / timecrypt_disk_size_bytes < 0.4
          and predict_linear(timecrypt_disk_free_bytes[6h], 86400) < 0
          or timecrypt_disk_free_bytes / timecrypt_disk_size_bytes < 0.11
          and timecrypt_disk_free_bytes < 2^30
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "The node's disk is nearly full, or will be within a day."}
      - alert: TimeCryptQuotaNearlyUsed
        expr: timecrypt_quota_used_ratio > 0.9
        for: 15m
        labels: {severity: warning}
        annotations: {summary: An owner has used nine tenths of a limit.}
      - alert: TimeCryptQuotaRefusals
        expr: increase(timecrypt_quota_refusals_total[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: An owner's writes are refused for a limit.}
      - alert: TimeCryptDataDamaged
        # A cluster's node may mend itself within this time.
        expr: >-
          timecrypt_damaged > 0 or timecrypt_damaged_shards > 0 or timecrypt_damaged_streams > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: The node has damaged data.}
      - alert: TimeCryptNodeRebuilt
        expr: increase(timecrypt_rebuilds_total[6h]) > 0
        labels: {severity: warning}
        annotations: {summary: The node had to copy its data afresh. Check its disk.}
      - alert: TimeCryptScrubStalled
        # Remove it if you run with --scrub-rate 0.
        expr: >-
          timecrypt_stored_bytes > 0
          and increase(timecrypt_scrubbed_bytes_total[8d]) == 0
          and increase(timecrypt_scrub_passes_total[8d]) == 0
          and time() - timecrypt_process_start_time_seconds > 8 * 86400
        labels: {severity: warning}
        annotations: {summary: The node has not checked its data for eight days.}
      - alert: TimeCryptBackupOld
        # In a cluster only primaries are read, so its newest counts. 0 stands for never.
        expr: >-
          time() - (
          max by (job)
          (timecrypt_last_backup_timestamp_seconds and on (job, instance) timecrypt_etcd_up)
          or (timecrypt_last_backup_timestamp_seconds unless on (job, instance) timecrypt_etcd_up)
          ) > 24 * 3600
        for: 24h
        labels: {severity: warning}
        annotations: {summary: There is no backup from the last two days.}
      - alert: TimeCryptCertificateExpiring
        expr: timecrypt_certificate_expiry_timestamp_seconds - time() < 21 * 86400
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The certificate for {{ $labels.use }} expires within three weeks."}
      - alert: TimeCryptCertificateExpiringSoon
        expr: timecrypt_certificate_expiry_timestamp_seconds - time() < 3 * 86400
        labels: {severity: critical}
        annotations: {summary: "The certificate for {{ $labels.use }} expires within three days."}
      - alert: TimeCryptAccessLogFailing
        expr: increase(timecrypt_access_log_failures_total[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: The access log lacks entries.}

  # For a scrape job named timecrypt-gateway, over each gateway's own address.
  - name: timecrypt-gateway
    rules:
      - alert: TimeCryptGatewayDown
        expr: up{job="timecrypt-gateway"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: The gateway does not answer.}
      - alert: TimeCryptGatewayNotReady
        expr: timecrypt_gateway_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The gateway is not ready. Its /readyz says why.}
      - alert: TimeCryptGatewayLagging
        expr: timecrypt_gateway_spool_lag_seconds > 900
        labels: {severity: warning}
        annotations: {summary: Writes have waited in the spool for over 15 minutes.}
      - alert: TimeCryptGatewaySpoolFilling
        expr: timecrypt_gateway_spool_bytes / (timecrypt_gateway_spool_limit_bytes > 0) > 0.8
        labels: {severity: critical}
        annotations: {summary: "The spool is nearly full, and will then refuse writes."}
      - alert: TimeCryptGatewayLostWrites
        # A loss is usually found at the start, before the counter is first scraped.
        expr: timecrypt_gateway_spool_losses_total > 0 and timecrypt_gateway_spool_kept_files > 0
        labels: {severity: critical}
        annotations: {summary: A file of the spool was damaged or missing. The log names it.}
      - alert: TimeCryptGatewayKeptFiles
        expr: timecrypt_gateway_spool_kept_files > 0
        labels: {severity: warning}
        annotations: {summary: The spool has writes that were set aside.}
      - alert: TimeCryptGatewayRefusingPoints
        expr: >-
          rate(timecrypt_gateway_points_refused_total[10m]) > 0
          or rate(timecrypt_gateway_lines_refused_total[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The gateway keeps refusing points.}
      - alert: TimeCryptGatewayCrowded
        expr: >-
          rate(timecrypt_gateway_accept_failures_total[5m]) > 0 or ignoring (reason)
          rate(timecrypt_gateway_connections_closed_total{reason="displaced"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The gateway is short of connections or descriptors.}
      - alert: TimeCryptGatewayCertificateExpiring
        expr: timecrypt_gateway_certificate_expiry_timestamp_seconds - time() < 21 * 86400
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The gateway's certificate expires within three weeks.}
      - alert: TimeCryptGatewayCertificateRefused
        expr: timecrypt_gateway_certificate_refused > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The gateway cannot use its new certificate. The log says why.}
