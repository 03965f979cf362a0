# For a scrape job named timecrypt, over every node's --metrics address.
groups:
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
