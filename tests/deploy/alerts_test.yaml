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
