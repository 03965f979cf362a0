#!/usr/bin/env bash
# run.sh DEB PART...: follows the README in a fresh Debian for each part: deb, clone or quick-clone.
# Each has its own mounts, processes and network, from which it reaches out for apt and nothing can
# reach in.
#
#   TIMECRYPT_DEBIAN     its release, such as trixie; by default this system's
#   TIMECRYPT_BASE_ROOT  a directory in which to keep debootstrap's work for the next run
set -euo pipefail
cd "$(dirname "$0")/../.."
deb=$1
shift

work=$(mktemp -d /var/tmp/timecrypt-package.XXXXXX)
started=()
finish() {
    kill "${started[@]}" 2>/dev/null || true
    wait
    rm -rf --one-file-system "$work"
}
trap finish EXIT

base=${TIMECRYPT_BASE_ROOT:-$work/base}
if [[ ! -d $base ]]; then
    tests/deploy/bootstrap.sh "$work/new" "${TIMECRYPT_DEBIAN:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}"
    mv "$work/new" "$base"
fi

# Each says when it is ready.
mkfifo "$work/ready" "$work/connected"
# shellcheck disable=SC2016 # the inner shell expands this
unshare --net sh -c 'echo >"$1"; exec sleep infinity' - "$work/ready" &
holder=$!
started+=("$holder")
read -r <"$work/ready"
slirp4netns --configure --mtu=65520 --disable-host-loopback --ready-fd=3 "$holder" tap0 \
    3>"$work/connected" &>"$work/network.log" &
started+=($!)
read -rn 1 <"$work/connected" || { cat "$work/network.log" >&2; exit 1; }

for part in "$@"; do
    root=$work/$part
    cp -a "$base" "$root"
    mkdir "$root/test"
    cp tests/package/*.sh "$root/test"
    if [[ $part == deb ]]; then
        cp "$deb" README.md "$root/test"
    else
        git -c safe.directory="$PWD" bundle create --quiet "$root/test/timecrypt.bundle" HEAD
    fi
    chmod -R a+rX "$root/test"
    echo 'nameserver 10.0.2.3' >"$root/etc/resolv.conf"
    printf '127.0.0.1 localhost fresh\n::1 localhost\n' >"$root/etc/hosts"
    # Not chroot, under which a user cannot make the namespaces that Bazel and some tests use.
    # shellcheck disable=SC2016 # the inner shell expands this
    nsenter --target "$holder" --net unshare --mount --uts --ipc --pid --kill-child bash -ec '
        hostname fresh
        mount --bind "$1" "$1"
        cd "$1"
        mount -t proc proc proc
        mount -t sysfs -o ro sysfs sys
        mount -t devpts -o newinstance,ptmxmode=666,gid=5 devpts dev/pts
        mount -t tmpfs tmpfs dev/shm
        pivot_root . mnt
        hash -r
        umount --lazy /mnt
        env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 "/test/from_${2#quick-}.sh" "$2"' - "$root" "$part" </dev/null
    rm -rf --one-file-system "$root"
    echo "Passed: $part"
done
