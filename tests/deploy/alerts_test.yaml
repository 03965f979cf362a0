# For promtool test rules.
rule_files: [../../deploy/prometheus/alerts.yaml]
tests:
  - name: a lost primary fires only when nobody takes over its shards
    interval: 1m
    input_series:
      - {series: 'timecrypt_shards_led{job="timecrypt",instance="a"}', values: 32x4 64x4 32x4}
      - {series: 'timecrypt_shards_led{job="timecrypt",instance="b"}', values: 32x4 stale}
      - {series: 'timecrypt_shards_unwritable{job="timecrypt",instance="a"}', values: 0x14}
      - {series: 'timecrypt_shards_unwritable{job="timecrypt",instance="b"}', values: 0x4 stale}
      - {series: 'timecrypt_etcd_up{job="timecrypt",instance="frontend"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 4m, alertname: TimeCryptShardsUnwritable}
      - {eval_time: 9m, alertname: TimeCryptShardsUnwritable}
      - eval_time: 13m
        alertname: TimeCryptShardsUnwritable
        exp_alerts:
          - exp_labels: {job: timecrypt, severity: critical}
            exp_annotations: {summary: Some shards refuse writes or have no primary.}
      - eval_time: 25m # no storage node is left
        alertname: TimeCryptShardsUnwritable
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Some shards refuse writes or have no primary.}

  - name: a disk that fills, and an owner at a limit
    interval: 1m
    input_series:
      - {series: 'timecrypt_disk_size_bytes', values: 1000x90}
      - {series: 'timecrypt_disk_free_bytes', values: 500x20 150x69}
      - {series: 'timecrypt_quota_used_ratio', values: 0.5x20 0.95x69}
      - {series: 'timecrypt_quota_refusals_total', values: 0x40 1+1x49}
    promql_expr_test:
      - eval_time: 20m
        expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
      - eval_time: 45m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptDiskLow"}', value: 1}
          - {labels: '{alertname="TimeCryptDiskFilling"}', value: 1}
          - {labels: '{alertname="TimeCryptQuotaNearlyUsed"}', value: 1}
          - {labels: '{alertname="TimeCryptQuotaRefusals"}', value: 1}

  - name: damage is critical once, and only if it lasts
    interval: 1m
    input_series:
      - {series: 'timecrypt_damaged', values: 0 1 1 0x6 1x20}
      - {series: 'timecrypt_damaged_shards', values: 0 9 9 0x6 9x20}
      - {series: 'timecrypt_damaged_streams', values: 0x9 3x20}
      - {series: 'timecrypt_rebuilds_total', values: 0 0 0 1x27}
    promql_expr_test:
      - eval_time: 2m
        expr: *firing
      - eval_time: 9m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptNodeRebuilt"}', value: 1}
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptNodeRebuilt"}', value: 1}
          - {labels: '{alertname="TimeCryptDataDamaged"}', value: 1}

  - name: a node's other troubles
    interval: 1m
    input_series:
      - {series: 'timecrypt_connections_refused_total', values: 0x10 1+1x20}
      - {series: 'timecrypt_nodes_unreachable', values: 0x10 1x20}
      - {series: 'timecrypt_access_log_failures_total', values: 0x10 1+1x20}
      - {series: 'timecrypt_certificate_expiry_timestamp_seconds{use="clients"}', values: 9000000x10 1000000x20}
      - {series: 'timecrypt_certificate_expiry_timestamp_seconds{use="cluster"}', values: 9000000x10 100000x20}
    promql_expr_test:
      - eval_time: 10m
        expr: *firing
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptConnectionsRefused"}', value: 1}
          - {labels: '{alertname="TimeCryptNodesUnreachable"}', value: 1}
          - {labels: '{alertname="TimeCryptAccessLogFailing"}', value: 1}
          - {labels: '{alertname="TimeCryptCertificateExpiring"}', value: 2}
          - {labels: '{alertname="TimeCryptCertificateExpiringSoon"}', value: 1}

  - name: a scrub that reads nothing
    interval: 1m
    input_series:
      - {series: 'timecrypt_stored_bytes', values: 9x9}
      - {series: 'timecrypt_scrubbed_bytes_total', values: 5x9}
      - {series: 'timecrypt_scrub_passes_total', values: 1x9}
      - {series: 'timecrypt_process_start_time_seconds', values: '-691000x9'}
    promql_expr_test:
      - eval_time: 2m
        expr: *firing
      - eval_time: 9m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptScrubStalled"}', value: 1}

  - name: a cluster needs one node with a fresh backup, and each single node its own
    interval: 5m
    input_series:
      - {series: 'timecrypt_last_backup_timestamp_seconds{instance="a"}', values: 0+300x600}
      - {series: 'timecrypt_last_backup_timestamp_seconds{instance="b"}', values: 0x600}
      - {series: 'timecrypt_etcd_up{instance="a"}', values: 1x600}
      - {series: 'timecrypt_etcd_up{instance="b"}', values: 1x600}
      - {series: 'timecrypt_shards_led{instance="a"}', values: 64x600}
      - {series: 'timecrypt_last_backup_timestamp_seconds{instance="single"}', values: 0x600}
    promql_expr_test:
      - eval_time: 47h
        expr: *firing
      - eval_time: 49h
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptBackupOld"}', value: 1}

  - name: a gateway whose server is away
    interval: 1m
    input_series:
      - {series: 'timecrypt_gateway_ready', values: 1x5 0x30}
      - {series: 'timecrypt_gateway_spool_lag_seconds', values: 0x5 60+60x30}
      - {series: 'timecrypt_gateway_spool_bytes', values: 0x5 40+40x24}
      - {series: 'timecrypt_gateway_spool_limit_bytes', values: 1000x36}
      - {series: 'timecrypt_gateway_spool_bytes{instance="no spool"}', values: 9x36}
      - {series: 'timecrypt_gateway_spool_limit_bytes{instance="no spool"}', values: 0x36}
    promql_expr_test:
      - eval_time: 8m
        expr: *firing
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptGatewayNotReady"}', value: 1}
      - eval_time: 28m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptGatewayNotReady"}', value: 1}
          - {labels: '{alertname="TimeCryptGatewayLagging"}', value: 1}
          - {labels: '{alertname="TimeCryptGatewaySpoolFilling"}', value: 1}

  - name: a loss at a gateway's start fires until its kept file is removed
    interval: 1m
    input_series:
      - {series: 'timecrypt_gateway_spool_losses_total', values: 1x20}
      - {series: 'timecrypt_gateway_spool_kept_files', values: 1x10 0x9}
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptGatewayLostWrites"}', value: 1}
          - {labels: '{alertname="TimeCryptGatewayKeptFiles"}', value: 1}
      - eval_time: 15m
        expr: *firing

  - name: a gateway's other troubles
    interval: 1m
    input_series:
      - {series: 'timecrypt_gateway_points_refused_total', values: 0x10 1+1x30}
      - {series: 'timecrypt_gateway_connections_closed_total{reason="displaced"}', values: 0x10 1+1x30}
      - {series: 'timecrypt_gateway_certificate_refused', values: 0x10 1x30}
      - {series: 'timecrypt_gateway_certificate_expiry_timestamp_seconds', values: 9000000x10 1000000x30}
      - {series: 'up{job="timecrypt-gateway"}', values: 1x10 0x30}
    promql_expr_test:
      - eval_time: 10m
        expr: *firing
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="TimeCryptGatewayRefusingPoints"}', value: 1}
          - {labels: '{alertname="TimeCryptGatewayCrowded"}', value: 1}
          - {labels: '{alertname="TimeCryptGatewayCertificateRefused"}', value: 1}
          - {labels: '{alertname="TimeCryptGatewayCertificateExpiring"}', value: 1}
          - {labels: '{alertname="TimeCryptGatewayDown"}', value: 1}
