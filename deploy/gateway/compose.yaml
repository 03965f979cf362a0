# The gateway. It holds your keys, so run it on your side, and not beside a server that you do not
# trust. docs/deploy.md says how to give it an identity, and which variables this reads.
name: timecrypt-gateway

services:
  gateway:
    image: localhost/timecrypt-gateway
    build:
      context: ../..
      dockerfile: deploy/Containerfile
      target: gateway
      args:
        BASE: ${TIMECRYPT_BASE_IMAGE:-debian:13-slim}
    pull_policy: never
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    # A core dump would hold the keys.
    ulimits: {core: 0}
    command: [serve]
    environment:
      TIMECRYPT_SERVER: ${TIMECRYPT_SERVER:?give the address of the server}
      TIMECRYPT_GATEWAY_TOKEN: ${TIMECRYPT_GATEWAY_TOKEN:?choose a token for its clients}
      TIMECRYPT_HOSTS: ${TIMECRYPT_HOSTS:-localhost}
      TIMECRYPT_PASSPHRASE: # passed on only if it is set
    ports: ["${TIMECRYPT_BIND:-127.0.0.1}:8086:8086"]
    healthcheck:
      test: wget -q -O /dev/null --no-check-certificate https://127.0.0.1:8086/readyz
      interval: 15s
      timeout: 5s
      start_period: 30s
    # It reaps the helper that each health check leaves behind.
    init: true
    # While the server is away, stopping waits out a call of up to 15 s.
    stop_grace_period: 20s
    volumes: ["home:/data"]

volumes:
  home:
