#!/usr/bin/env bash
# Builds the images and tests deploy/. Podman gets a store of its own, and the servers run in a
# network namespace of its own, so the machine's images, ports and firewall are left alone.
#
#   TIMECRYPT_BASE_IMAGE    a Debian 13 image for podman to fetch; else debootstrap makes one
#   TIMECRYPT_DEPLOY_STORE  a directory in which to keep the images for the next run
set -euo pipefail
cd "$(dirname "$0")/../.."

for tool in podman podman-compose runc unshare ip python3; do
    command -v "$tool" >/dev/null || { echo "This test needs $tool." >&2; exit 1; }
done

# Short, because podman puts sockets in it.
work=$(mktemp -d /var/tmp/tc.XXXXXX)
store=$(realpath -m "${TIMECRYPT_DEPLOY_STORE:-$work/store}")
# Podman's database names the temporary directory, so it cannot be kept with the images.
trap 'rm -rf --one-file-system "$work" "$store/images/libpod"' EXIT
mkdir -p "$store"

export CONTAINERS_CONF=$work/containers.conf CONTAINERS_STORAGE_CONF=$work/storage.conf
cat >"$CONTAINERS_STORAGE_CONF" <<EOF
[storage]
driver = "overlay"
graphroot = "$store/images"
runroot = "$work/run"
[storage.options.overlay]
skip_mount_home = "true"
EOF
# Podman's default limits are above what a machine that is itself a container may grant.
cat >"$CONTAINERS_CONF" <<EOF
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
log_driver = "k8s-file"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "$work/tmp"
volume_path = "$work/volumes"
[network]
network_backend = "netavark"
network_config_dir = "$work/networks"
EOF

bootstrap_base() {
    tests/deploy/bootstrap.sh "$work/base" trixie
    tar -C "$work/base" -c . | podman import --quiet - "$1"
}

base=${TIMECRYPT_BASE_IMAGE:-localhost/timecrypt-base}
[[ -n ${TIMECRYPT_BASE_IMAGE:-} ]] || podman image exists "$base" || bootstrap_base "$base"

echo "Building the images; the first time takes several minutes." >&2
for target in timecrypt admin etcd gateway; do
    name=timecrypt-$target
    podman build --network host --build-arg "BASE=$base" --file deploy/Containerfile \
        --target "$target" --tag "localhost/${name%-timecrypt}" . >"$work/build.log" 2>&1 ||
        { tail -n 50 "$work/build.log" >&2; exit 1; }
done
podman images --format '{{.Repository}} {{.Size}}' --filter 'reference=localhost/timecrypt*'

# Every podman on a machine shares /run/containers, and with it one name server. The trap is for an
# interrupted test.
# shellcheck disable=SC2016 # the inner shell expands this
unshare --net --mount bash -ec 'ip link set lo up
    mkdir -p /run/containers
    mount -t tmpfs tmpfs /run/containers
    trap "podman rm --all --force --time 0 >/dev/null" EXIT
    tests/deploy/check_files.sh "$1"
    python3 -B tests/deploy/compose_test.py --verbose' - "$work"
