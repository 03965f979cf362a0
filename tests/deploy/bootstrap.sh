#!/usr/bin/env bash
# bootstrap.sh DIR: makes the smallest Debian 12 in DIR, from the mirror that this system uses.
set -euo pipefail

# shellcheck disable=SC2016 # apt expands this
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' |
    sed -n 1p)
[[ -n $mirror ]] || { echo "apt has no source for Debian 12: run apt-get update." >&2; exit 1; }
echo "Making a Debian 12 root with debootstrap." >&2
unshare --mount debootstrap --variant=minbase bookworm "$1" "$mirror" >/dev/null
rm -f "$1"/var/cache/apt/archives/*.deb
