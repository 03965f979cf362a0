#!/usr/bin/env bash
# grpcurl.sh DIR: prints the path of grpcurl, which Debian lacks. If it is not on PATH, this
# fetches conda-forge's build into DIR with micromamba. It prints nothing if that is missing too.
set -euo pipefail

version=1.9.3
prefix=$1/grpcurl-$version

if found=$(command -v grpcurl); then
    exec realpath "$found"
fi
if [[ ! -x $prefix/bin/grpcurl ]]; then
    command -v micromamba >/dev/null || exit 0
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "grpcurl=$version" >&2
fi
echo "$prefix/bin/grpcurl"
