# A whole cluster on one machine:  docker compose up -d
# docs/deploy.md says how to connect, and which variables this reads.
name: timecrypt

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

x-node: &node
  <<: *confined
  image: localhost/timecrypt
  pull_policy: never
  restart: unless-stopped
  depends_on:
    admin: {condition: service_completed_successfully}
    etcd: {condition: service_healthy}
  healthcheck:
    test: timecryptd probe 127.0.0.1:9410
    interval: 5s
    timeout: 5s
    start_period: 60s

x-storage: &storage
  <<: *node
  networks: [cluster]
  entrypoint:
    - timecryptd
    - --role=storage
    - --data=/data
    - --listen=0.0.0.0:7411
    - --etcd=etcd:2379
    - --cluster-ca=/keys/ca.pem
    - --tls-cert=/keys/tls.pem
    - --tls-key=/keys/tls.key
    - --admit=/admission/admitted
    - --metrics=0.0.0.0:9410

x-frontend: &frontend
  <<: *node
  networks: [cluster, clients]
  entrypoint:
    - timecryptd
    - --role=frontend
    - --listen=0.0.0.0:7410
    - --etcd=etcd:2379
    - --cluster-ca=/keys/ca.pem
    - --tls-cert=/keys/tls.pem
    - --tls-key=/keys/tls.key
    - --admit=/admission/admitted
    - --metrics=0.0.0.0:9410

x-build: &build
  context: ..
  dockerfile: deploy/Containerfile
  args:
    BASE: ${TIMECRYPT_BASE_IMAGE:-debian:13-slim}

services:
  # Makes the certificates and exits. `docker compose run --rm admin help` lists what else it does.
  admin:
    <<: *confined
    image: localhost/timecrypt-admin
    build: {<<: *build, target: admin}
    pull_policy: never
    command: [setup]
    environment:
      TIMECRYPT_HOSTS: ${TIMECRYPT_HOSTS:-localhost}
    networks: [cluster]
    volumes:
      - admission:/admission
      - authority:/keys/authority
      - etcd-keys:/keys/etcd
      - storage1-keys:/keys/storage1
      - storage2-keys:/keys/storage2
      - storage3-keys:/keys/storage3
      - frontend1-keys:/keys/frontend1
      - frontend2-keys:/keys/frontend2
      - backup-keys:/keys/backup

  etcd:
    <<: *confined
    image: localhost/timecrypt-etcd
    build: {<<: *build, target: etcd}
    pull_policy: never
    restart: unless-stopped
    depends_on:
      admin: {condition: service_completed_successfully}
    command:
      - --data-dir=/data/etcd
      - --listen-client-urls=https://0.0.0.0:2379
      - --advertise-client-urls=https://etcd:2379
      - --listen-metrics-urls=http://127.0.0.1:2381
      - --client-cert-auth
      - --trusted-ca-file=/keys/ca.pem
      - --cert-file=/keys/tls.pem
      - --key-file=/keys/tls.key
      - --auto-compaction-retention=1h
      - --logger=zap
    healthcheck:
      test: wget -q -O /dev/null http://127.0.0.1:2381/health
      interval: 5s
      timeout: 5s
      start_period: 60s
    networks: [cluster]
    volumes: ["etcd-data:/data", "etcd-keys:/keys:ro"]

  storage1:
    <<: *storage
    build: {<<: *build, target: timecrypt} # for all five nodes, and backup
    command: ["--advertise=storage1:7411"]
    volumes: ["storage1-data:/data", "storage1-keys:/keys:ro", "admission:/admission:ro"]

  storage2:
    <<: *storage
    command: ["--advertise=storage2:7411"]
    volumes: ["storage2-data:/data", "storage2-keys:/keys:ro", "admission:/admission:ro"]

  storage3:
    <<: *storage
    command: ["--advertise=storage3:7411"]
    volumes: ["storage3-data:/data", "storage3-keys:/keys:ro", "admission:/admission:ro"]

  frontend1:
    <<: *frontend
    ports: ["${TIMECRYPT_BIND:-127.0.0.1}:7410:7410"]
    volumes: ["frontend1-keys:/keys:ro", "admission:/admission:ro"]

  frontend2:
    <<: *frontend
    ports: ["${TIMECRYPT_BIND:-127.0.0.1}:7420:7410"]
    volumes: ["frontend2-keys:/keys:ro", "admission:/admission:ro"]

  backup:
    <<: *confined
    image: localhost/timecrypt
    pull_policy: never
    restart: unless-stopped
    depends_on:
      admin: {condition: service_completed_successfully}
      etcd: {condition: service_healthy}
    networks: [cluster]
    environment:
      TIMECRYPT_BACKUP_HOURS: ${TIMECRYPT_BACKUP_HOURS:-24}
    entrypoint:
      - backup
      - --keep=${TIMECRYPT_BACKUP_KEEP:-14}
      - --etcd=etcd:2379
      - --cluster-ca=/keys/ca.pem
      - --tls-cert=/keys/tls.pem
      - --tls-key=/keys/tls.key
    volumes:
      - ${TIMECRYPT_BACKUPS:-backups}:/backups
      - backup-keys:/keys:ro

networks:
  cluster: {internal: true}
  clients: {}

volumes:
  admission:
  authority:
  backups:
  backup-keys:
  etcd-data:
  etcd-keys:
  storage1-data:
  storage1-keys:
  storage2-data:
  storage2-keys:
  storage3-data:
  storage3-keys:
  frontend1-keys:
  frontend2-keys:
