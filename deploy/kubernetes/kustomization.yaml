# Run make-secrets.sh first; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: timecrypt
resources:
  - namespace.yaml
  - etcd.yaml
  - storage.yaml
  - frontend.yaml
  - backup.yaml
  - network-policy.yaml
# Set each newName and newTag to where you pushed the image.
images:
  - {name: timecrypt, newName: localhost/timecrypt, newTag: latest}
  - {name: timecrypt-etcd, newName: localhost/timecrypt-etcd, newTag: latest}
configMapGenerator:
  - name: admission
    files: [admitted]
    # The name stays, so that running pods see a change without a restart.
    options: {disableNameSuffixHash: true}
