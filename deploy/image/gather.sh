#!/usr/bin/env bash
# gather.sh OUT PATH...: lays out an image with the given files, BusyBox, and the libraries that
# they load. OUT/root is for root to own, and OUT/owned for the image's user.
set -euo pipefail

root=$1/root
mkdir -p "$1"/owned/{data,keys,admission,backups} "$root"/{etc,usr/bin,var/lib/dpkg/status.d}
install -d -m 1777 "$root/tmp"
shift

# Health checks and the scripts need a shell.
set -- "$@" /bin/busybox
mapfile -t libraries < <(ldd "$@" 2>/dev/null | grep -oP '\s\K/\S+(?= \(0x)' | sort -u)
for path in "$@" "${libraries[@]}"; do
    mkdir -p "$root$(dirname "$path")"
    cp -RH "$path" "$root$path"
done
for applet in sh cat cp grep ls mv rm mkdir wget ssl_client date sleep; do
    ln -s busybox "$root/bin/$applet"
done

# Each package's licence, and its version where vulnerability scanners look for it.
for path in "$@" "${libraries[@]}"; do
    real=$(realpath "$path")
    dpkg-query -S "$real" "${real#/usr}" 2>/dev/null || true
done | sed 's/[:,].*//' | sort -u | while read -r package; do
    dpkg-query -s "$package" >"$root/var/lib/dpkg/status.d/$package"
    cp --parents -L "/usr/share/doc/$package/copyright" "$root"
done
cp --parents -RL /etc/os-release /usr/share/common-licenses "$root"

echo 'timecrypt:x:10001:10001::/data:/bin/sh' >"$root/etc/passwd"
echo 'timecrypt:x:10001:' >"$root/etc/group"
