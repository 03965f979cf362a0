#!/usr/bin/env bash
# Runs in a fresh root: a user installs the package, and follows the README.
set -euo pipefail
# shellcheck source=tests/package/fresh.sh
source /test/fresh.sh

# shellcheck disable=SC2119 # no further packages
prepare
step "Install, with nothing but what the package depends on"
echo 'APT::Install-Recommends "false";' >/etc/apt/apt.conf.d/only-depends
as_user "mkdir dist; cp /test/*.deb dist; $(grep -o 'sudo apt install [^`]*' /test/README.md) >/dev/null"
[[ -z $(dpkg --verify timecrypt) ]]
ldconfig -p | grep libtimecrypt.so.0

step "The README's commands"
as_user "$(walkthrough /test/README.md)
    timecrypt-bench --operations 20 | grep '^total'"

step "The SDK's example"
apt_install gcc libc6-dev pkg-config
as_user "timecryptd --data ~/timecrypt-data & trap 'kill %1; wait' EXIT
    $(example /usr/share/doc/timecrypt/docs/example.c)"

step "The Python package"
apt_install python3-pandas
python3 -c 'from timecrypt import connect' # as root, which leaves compiled files to purge
as_user "timecryptd --data ~/timecrypt-data & trap 'kill %1; wait' EXIT
    until timecrypt status >/dev/null 2>&1; do sleep 0.1; done
    python3 -c 'import timecrypt; assert len(timecrypt.connect().read(\"meter\")) > 0'"

step "The man pages, and each shell's completion"
apt_install man-db bash-completion zsh fish
for page in timecrypt timecryptd timecrypt-bench libtimecrypt; do
    as_user "man --warnings $page 2>warnings | grep '^ *$page - '; ! grep . warnings"
done
for shell in bash zsh fish; do
    as_user "/test/press_tab.sh $shell 'timecrypt que' 'meter --forma' j | grep 'query meter --format json'"
    as_user "/test/press_tab.sh $shell 'timecrypt imp' 'meter readi' | grep 'meter readings.csv'"
    as_user "/test/press_tab.sh $shell 'timecryptd --role st' | grep 'role storage'"
done

step "The manual's links"
for page in /usr/share/doc/timecrypt/{,docs/,docs/guides/}*.md; do
    { grep -oP '\]\(\K(?!https?:)[^)#]+' "$page" || true; } | while read -r link; do
        [[ -e ${page%/*}/$link ]] || { echo "$page links to $link, which is not there." >&2; exit 1; }
    done
done

step "The systemd unit"
apt_install systemd
dpkg-reconfigure --frontend noninteractive timecrypt
id timecrypt
complaints=$(systemd-analyze verify timecryptd@main.service 2>&1)
[[ $complaints != *timecryptd* ]]
[[ -z $(find /etc/systemd -name 'timecrypt*') ]]

step "Purge"
apt-get purge -qq timecrypt >/dev/null
if find /etc /usr /var/lib -name '*timecrypt*' | grep .; then exit 1; fi
[[ -s /home/user/.local/share/timecrypt/identity && -d /home/user/timecrypt-data ]]
