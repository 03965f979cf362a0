#!/usr/bin/env bash
# firmware_sources.sh DIR: unpacks Debian's sources of Mbed TLS and libsodium, which the example
# firmware compiles, into DIR/mbedtls and DIR/libsodium. It needs no root.
set -euo pipefail

to=$1
[[ ! -d $to/mbedtls || ! -d $to/libsodium ]] || exit 0
mkdir -p "$to"
work=$(mktemp -d "$to/fetch.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

# The same mirror as the system's packages, in lists of our own. The firmware is written for Debian
# 12's Mbed TLS 2.28, so it takes that on later releases too.
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "${mirror:-https://deb.debian.org/debian} bookworm main" >sources.list
mkdir -p lists/partial
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
    -o "APT::Sandbox::User=$(id -un)" -o APT::Update::Post-Invoke-Success::= )
"${apt[@]}" update >&2
"${apt[@]}" source --download-only mbedtls libsodium >&2
for name in mbedtls libsodium; do
    mkdir "$name"
    tar -xf "$name"_*.orig.tar.*z -C "$name" --strip-components=1 --no-same-owner
    rm -rf "${to:?}/$name"
    mv "$name" "$to/"
done
