apiVersion: v1
kind: Service
metadata:
  name: frontend
spec:
  selector: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: frontend}
  ports:
    - {name: api, port: 7410}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: frontend
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: frontend}
  template:
    metadata:
      labels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: frontend}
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
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: timecrypt
                    app.kubernetes.io/component: frontend
      containers:
        - name: frontend
          image: timecrypt
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - --role=frontend
            - --listen=0.0.0.0:7410
            - --etcd=etcd-0.etcd:2379,etcd-1.etcd:2379,etcd-2.etcd:2379
            - --cluster-ca=/keys/ca.pem
            - --tls-cert=/keys/tls.pem
            - --tls-key=/keys/tls.key
            - --admit=/admission/admitted
            - --metrics=0.0.0.0:9410
            - --log-format=json
          ports:
            - {name: api, containerPort: 7410}
            - {name: metrics, containerPort: 9410}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
            - {name: admission, mountPath: /admission, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: frontend-keys, defaultMode: 0440}
        - name: admission
          configMap: {name: admission}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: frontend
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: frontend}
