# shellcheck shell=bash
# What both parts do inside their root: set up an ordinary user, who follows the README.

step() { printf '\n== %s\n' "$*"; }
apt_install() { apt-get install -qq --no-install-recommends "$@" >/dev/null; }

# In a login shell, which stops at the first command that fails.
as_user() { runuser --login user --command "set -euo pipefail; $1"; }

# prepare PACKAGE...
prepare() {
    # Nobody answers questions here, and no init system looks after services.
    echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
    echo 'debconf debconf/frontend select Noninteractive' | debconf-set-selections
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin /usr/sbin/policy-rc.d
    apt-get update -qq
    apt_install sudo "$@"
    useradd --create-home --shell /bin/bash user
    echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
}

# block README N: its Nth block of commands.
block() { awk -v n="$2" '/^```/ { inside = $0 == "```sh" && ++seen == n; next } inside' "$1"; }

# Prints a script that runs the README's second block, checks what that did, and leaves the server up.
# The synthetic readings are 1 for each hour of March 2025 in Amsterdam, and 2 for the last ten days.
walkthrough() {
    cat <<'EOF'
{
    echo time,kwh
    seq -f '%.0f,1' "$(date -d 2025-03-01T00:00+01 +%s)" 3600 "$(date -d 2025-03-31T23:00+02 +%s)"
    seq -f '%.0f,2' "$(date -d '-10 days' +%s)" 3600 "$(date +%s)"
} >readings.csv
their_id=$(timecrypt init --home ~/them 2>/dev/null)
trap 'kill $(jobs -p); wait' EXIT
set -x
{
EOF
    # shellcheck disable=SC2016 # the script expands this
    block "$1" 2 | sed 's/THEIR_ID/"$their_id"/'
    cat <<'EOF'
} >~/output
set +x
grep -E '^meter +kwh +2025-03-01.* 743 +1$' ~/output
grep -q █ ~/output
test "$(grep -c '^2025-03-.*,1$' ~/output)" = 743
timecrypt --home ~/them query "$(timecrypt id)/meter" --from 2025-03-01 --to 2025-04-01 --stats sum |
    grep -w 743
EOF
}

# example FILE: a script that builds the SDK's example as docs/sdk.md does, and runs it.
example() {
    echo "cc $1 \$(pkg-config --cflags --libs timecrypt) -o ~/example"
    echo "\"\$HOME/example\" | grep -x '2025-01-01T18:00:00Z 77.49'"
}
