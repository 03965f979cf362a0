#!/usr/bin/env bash
# node_seal.sh DIR: prints the path of node-seal, which is Microsoft SEAL for Node.js. It fetches that
# into DIR with npm, and prints nothing if there is no npm.
set -euo pipefail

version=5.1.7
sha256=e3dc403e05425f6c8c694f1428628187fbc5c9eaf4ce7297dd7552ce676136b1
module=$1/node-seal-$version/throws_wasm_node_umd.js

if [[ ! -f $module ]]; then
    command -v npm >/dev/null || exit 0
    mkdir -p "$1"
    work=$(mktemp -d "$1/fetch.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    npm pack --silent "node-seal@$version" >/dev/null
    sha256sum --check --quiet <<<"$sha256  node-seal-$version.tgz" >&2
    tar -xf "node-seal-$version.tgz" --no-same-owner
    mv --no-target-directory package "${module%/*}"
fi
echo "$module"
