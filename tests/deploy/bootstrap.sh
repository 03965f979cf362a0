#!/usr/bin/env bash
# bootstrap.sh DIR RELEASE: makes the smallest Debian in DIR, such as bookworm (12) or trixie (13),
# from the mirror that this system uses.
set -euo pipefail

# shellcheck disable=SC2016 # apt expands this
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
[[ -n $mirror ]] || { echo "apt has no source for Debian: run apt-get update." >&2; exit 1; }
echo "Making a root of Debian $2 with debootstrap." >&2
unshare --mount debootstrap --variant=minbase "$2" "$1" "$mirror" >/dev/null
rm -f "$1"/var/cache/apt/archives/*.deb
