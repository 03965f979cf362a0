# Give the claim a storage class that does not fail together with the storage nodes' volumes.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: backups
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
spec:
  schedule: "17 2 * * *"
  # A backup needs the directory to itself.
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 43200
  jobTemplate:
    spec:
      backoffLimit: 4
      template:
        metadata:
          labels: {app.kubernetes.io/name: timecrypt, app.kubernetes.io/component: backup}
        spec:
          # In the same pod, so that a failed check takes no further backup.
          restartPolicy: OnFailure
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          initContainers:
            - name: backup
              image: timecrypt
              imagePullPolicy: IfNotPresent
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              args:
                - backup
                - /backups/archive
                - --keep=14
                - --etcd=etcd-0.etcd:2379,etcd-1.etcd:2379,etcd-2.etcd:2379
                - --cluster-ca=/keys/ca.pem
                - --tls-cert=/keys/tls.pem
                - --tls-key=/keys/tls.key
              resources:
                requests: {cpu: 250m, memory: 256Mi}
              volumeMounts:
                - {name: backups, mountPath: /backups}
                - {name: keys, mountPath: /keys, readOnly: true}
          containers:
            - name: check
              image: timecrypt
              imagePullPolicy: IfNotPresent
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              args: [backups, /backups/archive, --check]
              resources:
                requests: {cpu: 250m, memory: 256Mi}
              volumeMounts:
                - {name: backups, mountPath: /backups}
          volumes:
            - name: backups
              persistentVolumeClaim: {claimName: backups}
            - name: keys
              secret: {secretName: backup-keys, defaultMode: 0440}
