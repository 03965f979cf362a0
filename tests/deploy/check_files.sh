#!/usr/bin/env bash
# Checks the systemd units, the alert rules and the Kubernetes manifests, each with its own tools if
# they are installed. run.sh calls it, as root in its namespaces, with a directory to work in.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$1

has() {
    local tool
    for tool in "$@"; do
        command -v "$tool" >/dev/null || { echo "NOTICE: skipped: no $tool" >&2; return 1; }
    done
}

# The image's own programs.
programs=$work/bin
mkdir "$programs"
for name in timecrypt timecryptd; do
    cat >"$programs/$name" <<EOF
#!/bin/sh
exec podman run --rm --network=none --user=0 --volume "$work/certs:$work/certs:z" \\
    --entrypoint=$name localhost/timecrypt "\$@"
EOF
    chmod +x "$programs/$name"
done

check_units() {
    local unit complaints
    mkdir "$work/units"
    for unit in deploy/systemd/*.{service,timer}; do
        sed "s|/usr/local/bin|$programs|" "$unit" >"$work/units/${unit##*/}"
    done
    for unit in "$work"/units/*; do
        # A misspelt setting is only a warning.
        if ! complaints=$(systemd-analyze verify --man=no "${unit/@./@storage.}" 2>&1) ||
            [[ $complaints == *timecrypt* ]]; then
            echo "$complaints" >&2
            return 1
        fi
    done
    echo "systemd accepts the units."
}

check_alerts() {
    promtool test rules tests/deploy/alerts_test.yaml
    grep -o 'timecrypt_[a-z_]*' deploy/prometheus/alerts.yaml | sort -u | while read -r metric; do
        grep -rqF "\"$metric\"" base client/gateway server ||
            { echo "No program has $metric." >&2; exit 1; }
    done
}

start_api_server() {
    trap '{ jobs -p | xargs -r kill -KILL; wait; } 2>/dev/null' EXIT
    openssl genrsa -out "$work/accounts.key" 2048
    local token tries
    token=$(openssl rand -hex 16)
    echo "$token,test,test,system:masters" >"$work/tokens"
    etcd --data-dir "$work/etcd" >"$work/etcd.log" 2>&1 &
    kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 \
        --advertise-address 127.0.0.1 --endpoint-reconciler-type none --cert-dir "$work/api" \
        --service-cluster-ip-range 10.96.0.0/24 --token-auth-file "$work/tokens" \
        --service-account-issuer test --service-account-key-file "$work/accounts.key" \
        --service-account-signing-key-file "$work/accounts.key" >"$work/api.log" 2>&1 &
    export KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/cache
    cat >"$KUBECONFIG" <<EOF
clusters:
  - name: test
    cluster: {server: "https://127.0.0.1:6443", certificate-authority: $work/api/apiserver.crt}
users: [{name: test, user: {token: "$token"}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
EOF
    for ((tries = 0; tries < 120; tries++)); do
        ! kubectl get --raw /readyz >/dev/null 2>&1 || return 0
        sleep 1
    done
    tail "$work/api.log" >&2
    return 1
}

check_manifests() {
    start_api_server
    mkdir "$work/certs"
    PATH=$programs:$PATH deploy/kubernetes/make-secrets.sh "$work/certs" db.example.org |
        kubectl apply --server-side --validate=strict -f -
    # A pod that breaks the namespace's "restricted" standard gives a warning.
    kubectl apply --server-side -k deploy/kubernetes --dry-run=server --validate=strict \
        --warnings-as-errors
}

if has systemd-analyze; then check_units; fi
if has promtool; then check_alerts; fi
if has kube-apiserver kubectl etcd openssl; then check_manifests; fi
