# Only the frontends' API is open to all. Metrics are open to namespaces with the label
# timecrypt-metrics=allowed. Pods can call out only to each other and to DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: all
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: timecrypt}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {timecrypt-metrics: allowed}
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: frontend
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: frontend}
  ingress:
    - ports: [{port: 7410}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: storage
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
  ingress:
    - ports: [{port: 7411}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: frontend}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: backup}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: etcd
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: etcd}
  ingress:
    - ports: [{port: 2379}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: frontend}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: backup}
    - ports: [{port: 2380}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: etcd}
