#!/usr/bin/env bash
# deb.sh PREFIX.tar DIR: makes a Debian package of an installation in DIR, and prints its path. Run it
# from the project's root. It is not a Bazel rule, because Depends comes from the system's packages.
set -euo pipefail
umask 022
export LC_ALL=C

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Debian's tools expect this layout.
root=$work/debian/timecrypt
usr=$root/usr
doc=$usr/share/doc/timecrypt
architecture=$(dpkg --print-architecture)
lib=lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
mkdir -p "$2" "$usr" "$root"/{DEBIAN,etc/timecrypt}
tar -xf "$1" -C "$usr" --no-same-owner --touch
version=$(sed -n 's/^Version: //p' "$usr/lib/pkgconfig/timecrypt.pc")

# Every time in the package is the last commit's, so that one commit always gives the same bytes.
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || stat -L -c %Y README.md)}"
export SOURCE_DATE_EPOCH

mkdir "$usr/$lib"
mv "$usr"/lib/{libtimecrypt.*,pkgconfig} "$usr/$lib"
chmod 644 "$usr/$lib/libtimecrypt.so.0"
rm "$usr/lib/python3/dist-packages/timecrypt/libtimecrypt.so" # the loader finds it
sed -i -e 's|^prefix=.*|prefix=/usr|' -e "/^libdir=/s|lib\$|$lib|" -e 's| -Wl,-rpath,[^ ]*||' \
    "$usr/$lib/pkgconfig/timecrypt.pc"
binaries=("$usr"/bin/* "$usr/$lib/libtimecrypt.so.0")
strip --strip-unneeded --remove-section=.comment "${binaries[@]}"
strip --strip-debug --remove-section=.comment -D "$usr/$lib/libtimecrypt.a"

mv "$usr"/share/zsh/{site-functions,vendor-completions}
install -D -m 644 -t "$root/lib/systemd/system" deploy/systemd/*.{service,timer}
sed -i 's|/usr/local/bin/|/usr/bin/|' "$root"/lib/systemd/system/*.service
install -D -m 644 deploy/packaging/debian/sysusers "$usr/lib/sysusers.d/timecrypt.conf"
install -D -m 644 deploy/packaging/debian/lintian-overrides "$usr/share/lintian/overrides/timecrypt"

# Debian has the licence's text already.
rm "$doc/LICENSE"
install -m 644 -t "$doc" README.md CONTRIBUTING.md SECURITY.md
install -D -m 644 -t "$doc/docs" docs/*.{md,png,svg,c}
install -D -m 644 -t "$doc/docs/guides" docs/guides/*.md
install -D -m 644 -t "$doc/examples" deploy/systemd/*.env deploy/prometheus/alerts.yaml
install -D -m 644 -t "$doc/examples/tcread" client/python/tcread/*.py
# The manual's links to files that are installed elsewhere.
sed -i -e 's|](proto/|](../../timecrypt/proto/|' -e 's|](LICENSE)|](copyright)|' "$doc"/*.md
sed -i -e 's|](\.\./client/include/|](../../../../include/|' \
    -e 's|](\.\./client/device/|](../../../timecrypt/firmware/client/device/|g' \
    -e 's|](\.\./third_party/uplot)|](../THIRD_PARTY_NOTICES.md)|' \
    -e 's|](\.\./client/python/|](../examples/|' \
    -e 's|](\.\./proto/|](../../../timecrypt/proto/|' "$doc"/docs/*.md
{
    cat deploy/packaging/debian/copyright
    awk '/^Permission/ { on = 1 } on { print " " ($0 == "" ? "." : $0) }' third_party/uplot/LICENSE
} >"$doc/copyright"
cat >"$doc/changelog" <<EOF
timecrypt ($version) unstable; urgency=medium

  * Release $version.

 -- $(sed -n 's/^Maintainer: //p' deploy/packaging/debian/control)  $(date -uRd "@$SOURCE_DATE_EPOCH")
EOF
cp "$doc/changelog" deploy/packaging/debian/control "$work/debian"
gzip -9n "$doc/changelog" "$usr"/share/man/*/*

install -m 755 -t "$root/DEBIAN" deploy/packaging/debian/{postinst,prerm}
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libtimecrypt 0 timecrypt (>= $version)" >"$root/DEBIAN/shlibs"
(
    cd "$work"
    # The warnings are about libraries that the linker adds to every program.
    dpkg-shlibdeps --warnings=0 "${binaries[@]}"
    dpkg-gencontrol -Pdebian/timecrypt
    cd "$root"
    find lib usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
) >&2
find "$root" -exec touch --no-dereference --date="@$SOURCE_DATE_EPOCH" {} +
deb=$2/timecrypt_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zxz --build "$root" "$deb" >/dev/null
echo "$deb"
