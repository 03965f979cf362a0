#!/bin/sh
# The admin service of compose.yaml. It alone mounts the authority's key and can change who is
# admitted.
set -eu

authority=/keys/authority
list=/admission/admitted

usage() {
    cat <<'EOF'
Usage: docker compose run --rm admin COMMAND

  setup                             make or renew the certificates; `up` does this
  ca                                print the authority's certificate, for clients
  admit ID [streams=N] [bytes=SIZE] let an identity in, or change its limits
  dismiss ID                        take it off the list
  admitted                          print the list
  status, verify, drain, resume, remove    as in timecryptd --help
EOF
}

# By a rename, since a service may be reading the file.
put() { cp -p "$1" "$2.new" && mv "$2.new" "$2"; }

setup() {
    hosts=127.0.0.1,$TIMECRYPT_HOSTS
    timecrypt certs "$authority" admin backup etcd storage1 storage2 storage3 \
        "frontend1,$hosts" "frontend2,$hosts" >/dev/null
    [ -e "$list" ] || : >"$list"
    for service in backup etcd storage1 storage2 storage3 frontend1 frontend2; do
        put "$authority/ca.pem" "/keys/$service/ca.pem"
        put "$authority/$service.key" "/keys/$service/tls.key"
        put "$authority/$service.pem" "/keys/$service/tls.pem"
    done
    echo "The certificates are ready."
}

# rewrite ID [LINE]: replaces the identity's line. A broken list would stop the nodes from starting,
# so the server reads the draft first: it exits with 2 for that, before it fails on its data.
rewrite() {
    exec 9>>/admission/lock
    flock 9
    while read -r id limits; do
        [ "$id" = "$1" ] || echo "$id${limits:+ $limits}"
    done <"$list" >"$list.new"
    [ $# = 1 ] || printf '%s\n' "$2" >>"$list.new"
    status=0
    complaint=$(timecryptd --admit "$list.new" --data /dev/null/none 2>&1) || status=$?
    [ "$status" != 2 ] || { echo "$complaint" >&2; exit 2; }
    mv "$list.new" "$list"
}

command=${1:-}
[ $# = 0 ] || shift
case $command:$# in
help:0) usage ;;
setup:0) setup ;;
ca:0) cat "$authority/ca.pem" ;;
admitted:0) cat "$list" ;;
admit:[123])
    [ -n "$1" ] || { echo "The id is empty; timecrypt id prints yours." >&2; exit 2; }
    rewrite "$1" "$*"
    ;;
dismiss:1)
    grep -qwF -e "$1" "$list" || { echo "$1 is not on the list." >&2; exit 2; }
    rewrite "$1"
    ;;
status:* | verify:* | drain:* | resume:* | remove:*)
    exec timecryptd "$command" "$@" --etcd etcd:2379 --cluster-ca "$authority/ca.pem" \
        --tls-cert "$authority/admin.pem" --tls-key "$authority/admin.key"
    ;;
*)
    usage >&2
    exit 2
    ;;
esac
