#!/usr/bin/env bash
# wheel.sh PREFIX.tar DIR: makes a wheel of an installation's Python package, with the library inside,
# in DIR, and prints its path. Run it from the project's root.
set -euo pipefail
umask 022

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$2" "$work/source"
tar -xf "$1" -C "$work" --no-same-owner --touch lib share/doc
cp -RL "$work/lib/python3/dist-packages/timecrypt" "$work/share/doc/timecrypt/LICENSE" \
    client/python/package/pyproject.toml "$work/source"
strip --strip-unneeded "$work/source/timecrypt/libtimecrypt.so"
printf '[bdist_wheel]\nplat_name = linux_%s\n' "$(uname -m)" >"$work/source/setup.cfg"
(
    cd "$work/source"
    /usr/bin/python3 -W ignore -c \
        'from setuptools import build_meta; build_meta.build_wheel("../built")'
) >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }
wheel=$(basename "$work"/built/*.whl)
mv "$work/built/$wheel" "$2"
echo "$2/$wheel"
