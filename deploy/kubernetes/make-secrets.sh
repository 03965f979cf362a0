#!/usr/bin/env bash
# Makes or renews a certificate for each role, and prints the Secrets that hold them.
set -euo pipefail

if (($# < 1 || $# > 2)) || [[ $1 == -* ]]; then
    cat >&2 <<'EOF'
Usage: make-secrets.sh DIR [HOST[,HOST]...] | kubectl apply --server-side -f -

DIR keeps the authority. Each HOST is a further name by which clients reach the frontends.
EOF
    exit 2
fi

# Wildcards do not count, so the certificate names each storage pod that there may come to be.
MAX_STORAGE_PODS=32

timecrypt certs "$1" backup "etcd$(printf ',etcd-%d.etcd' 0 1 2)" \
    "storage$(seq -f ',storage-%g.storage' 0 $((MAX_STORAGE_PODS - 1)) | tr -d '\n')" \
    "frontend,frontend.timecrypt,frontend.timecrypt.svc${2:+,$2}" >/dev/null

cat "$(dirname "$0")/namespace.yaml"
for role in etcd storage frontend backup; do
    echo ---
    kubectl create secret generic "$role-keys" --namespace timecrypt --dry-run=client -o yaml \
        --from-file "ca.pem=$1/ca.pem" --from-file "tls.pem=$1/$role.pem" \
        --from-file "tls.key=$1/$role.key"
done
