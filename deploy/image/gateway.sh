#!/bin/sh
# The entry point of the gateway's image. The gateway has an authority of its own, since with the
# server's, whoever runs the server could pose as the gateway and be sent plaintext.
set -eu
umask 077

tls=$TIMECRYPT_HOME/gateway-tls

usage() {
    cat <<'EOF'
Usage: docker compose run --rm gateway COMMAND

  serve [FLAG]...   run timecrypt gateway on port 8086, with TLS; `up` does this
  renew             renew its certificate, which it then reloads; `serve` does this too
  ca                print its authority's certificate, for its clients
  trust             read the server's authority from standard input
  init, id, restore, recover, ...    as in timecrypt --help
EOF
}

renew() { timecrypt certs "$tls" "gateway,127.0.0.1,${TIMECRYPT_HOSTS:-localhost}" >/dev/null; }

case ${1:-help} in
help) usage ;;
renew) renew ;;
ca)
    [ -e "$tls/ca.pem" ] || renew
    cat "$tls/ca.pem"
    ;;
trust)
    mkdir -p "$TIMECRYPT_HOME"
    cat >"$TIMECRYPT_HOME/ca.pem.new"
    grep -q 'BEGIN CERTIFICATE' "$TIMECRYPT_HOME/ca.pem.new" ||
        { echo "The input has no certificate; did you give -T?" >&2; exit 2; }
    mv "$TIMECRYPT_HOME/ca.pem.new" "$TIMECRYPT_HOME/ca.pem"
    ;;
serve)
    # One that it made itself would be printed to the container's log.
    [ -n "${TIMECRYPT_GATEWAY_TOKEN:-}" ] || { echo "Set TIMECRYPT_GATEWAY_TOKEN." >&2; exit 2; }
    shift
    renew
    exec timecrypt gateway --listen "${TIMECRYPT_GATEWAY_LISTEN:-0.0.0.0:8086}" \
        --tls-cert "$tls/gateway.pem" --tls-key "$tls/gateway.key" "$@"
    ;;
*) exec timecrypt "$@" ;;
esac
