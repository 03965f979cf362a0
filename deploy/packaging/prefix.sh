#!/usr/bin/env bash
# prefix.sh OUT.tar DESCRIBE FILE...: lays built files out as an installation, by their names.
set -euo pipefail
umask 022

out=$1 describe=$2
shift 2
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

python=lib/python3/dist-packages/timecrypt
for file in "$@"; do
    case $file in
    client/python/*) install -D -m 644 -t "$root/$python" "$file" ;;
    */timecrypt/*.h)
        # They now lie together, and need no include path.
        install -D -m 644 -t "$root/include/timecrypt" "$file"
        sed -i 's|^#include "timecrypt/|#include "|' "$root/include/timecrypt/${file##*/}"
        ;;
    *.h) install -D -m 644 -t "$root/include" "$file" ;;
    *.a) install -D -m 644 -t "$root/lib" "$file" ;;
    *.so)
        install -D -m 755 "$file" "$root/lib/libtimecrypt.so.0"
        ln -s libtimecrypt.so.0 "$root/lib/libtimecrypt.so"
        ;;
    *.pc.in) install -D -m 644 "$file" "$root/lib/pkgconfig/timecrypt.pc" ;;
    *.proto) install -D -m 644 "$file" "$root/share/timecrypt/$file" ;;
    *.md | *LICENSE) install -D -m 644 -t "$root/share/doc/timecrypt" "$file" ;;
    *) install -D -m 755 -t "$root/bin" "$file" ;;
    esac
done

ln -s ../../../libtimecrypt.so.0 "$root/$python/libtimecrypt.so"

# The example firmware, what its Makefile compiles, and the headers that those include.
add_firmware() {
    local file included
    for file in "$@"; do
        [[ -f $file && ! -e $root/share/timecrypt/firmware/$file ]] || continue
        install -D -m "$([[ $file == *.sh ]] && echo 755 || echo 644)" "$file" \
            "$root/share/timecrypt/firmware/$file"
        mapfile -t included < <(sed -n 's/^#include "\(.*\)".*/\1/p' "$file")
        add_firmware "${included[@]}"
    done
}
read -ra compiled < <(make -s -f client/device/example/Makefile sources)
add_firmware client/device/example/* "${compiled[@]}" base/include/timecrypt/status.h \
    tools/firmware_sources.sh

version=$(sed -n 's/^#define TC_VERSION "\(.*\)"$/\1/p' "$root/include/timecrypt/status.h")
sed -i "s/@VERSION@/$version/" "$root/lib/pkgconfig/timecrypt.pc"
# LeakSanitizer cannot run in every sandbox.
ASAN_OPTIONS=detect_leaks=0 deploy/packaging/manual/generate.sh "$describe" "$root" "$version"
tar -cf "$out" -C "$root" --sort=name --mtime=@0 --owner=0 --group=0 bin include lib share
