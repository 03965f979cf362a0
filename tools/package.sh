#!/usr/bin/env bash
# package.sh OUT.tar FILE...: lays built files out as an installation, by their names.
set -euo pipefail
umask 022

out=$1
shift
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

for file in "$@"; do
    case $file in
    *.h) install -D -m 644 -t "$root/include" "$file" ;;
    *.a) install -D -m 644 -t "$root/lib" "$file" ;;
    *.so)
        install -D -m 755 "$file" "$root/lib/libtimecrypt.so.0"
        ln -s libtimecrypt.so.0 "$root/lib/libtimecrypt.so"
        ;;
    *.pc.in) install -D -m 644 "$file" "$root/lib/pkgconfig/timecrypt.pc" ;;
    *.proto) install -D -m 644 "$file" "$root/share/timecrypt/$file" ;;
    *) install -D -m 755 -t "$root/bin" "$file" ;;
    esac
done

version=$(sed -n 's/^#define TC_VERSION "\(.*\)"$/\1/p' "$root/include/timecrypt.h")
sed -i "s/@VERSION@/$version/" "$root/lib/pkgconfig/timecrypt.pc"
tar -cf "$out" -C "$root" --sort=name --mtime=@0 --owner=0 --group=0 bin include lib share
