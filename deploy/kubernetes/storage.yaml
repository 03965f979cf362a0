apiVersion: v1
kind: Service
metadata:
  name: storage
spec:
  clusterIP: None
  # A pod becomes ready only once its peers have reached it.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
  ports:
    - {name: cluster, port: 7411}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: storage
spec:
  serviceName: storage
  replicas: 3
  # One at a time, the first pod would wait for the others for ever.
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
  template:
    metadata:
      labels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      # With more pods than zones, also give each its zone with --zone; see docs/deploy.md.
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
      containers:
        - name: storage
          image: timecrypt
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          args:
            - --role=storage
            - --data=/data/timecrypt
            - --listen=0.0.0.0:7411
            - --advertise=$(POD).storage:7411
            - --etcd=etcd-0.etcd:2379,etcd-1.etcd:2379,etcd-2.etcd:2379
            - --cluster-ca=/keys/ca.pem
            - --tls-cert=/keys/tls.pem
            - --tls-key=/keys/tls.key
            - --admit=/admission/admitted
            - --metrics=0.0.0.0:9410
            - --log-format=json
          ports:
            - {name: cluster, containerPort: 7411}
            - {name: metrics, containerPort: 9410}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          # After a crash, RocksDB replays its log before the port opens.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: keys, mountPath: /keys, readOnly: true}
            - {name: admission, mountPath: /admission, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: storage-keys, defaultMode: 0440}
        - name: admission
          configMap: {name: admission}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: storage
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: storage}
