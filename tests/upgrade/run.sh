#!/usr/bin/env bash
# run.sh PREFIX_TAR CACHE: builds release 0.1.0 from its commit, once, and upgrades it to this build.
set -euo pipefail
cd "$(dirname "$0")/../.."
commit=06ba345 old=$2/release-0.1.0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ ! -f $old/firmware.elf ]]; then
    echo "Building release 0.1.0." >&2
    mkdir -p "$work/source" "$work/old" "$2"
    git archive "$commit" | tar -x -C "$work/source"
    (
        cd "$work/source"
        bazel --batch "--output_base=$work/bazel" build --noshow_progress //:prefix
        tar -xf bazel-bin/prefix.tar -C "$work/old" --touch
        make -s -f client/device/example/Makefile "SOURCES=$TIMECRYPT_FIRMWARE_SOURCES" "OUT=$work/firmware"
        cp docs/example.c client/device/example/run.sh "$work/firmware/firmware.elf" "$work/old"
    )
    chmod -R u+w "$work"
    rm -rf "$old"
    mv "$work/old" "$old"
fi
mkdir "$work/new"
tar -xf "$1" -C "$work/new" --touch
TIMECRYPT_TEST_OLD_PREFIX=$old TIMECRYPT_TEST_PREFIX=$work/new PYTHONPATH=tests/e2e:tests/gateway \
    /usr/bin/python3 -B tests/upgrade/upgrade_test.py --verbose
