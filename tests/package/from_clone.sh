#!/usr/bin/env bash
# Runs in a fresh root: a user with sudo clones the last commit, and follows the README.
set -euo pipefail
# shellcheck source=tests/package/fresh.sh
source /test/fresh.sh

prepare git
# shellcheck disable=SC2016 # the user's shell expands this
as_user 'git clone --quiet --bare /test/timecrypt.bundle origin.git
    git -c advice.detachedHead=false clone --quiet "file://$PWD/origin.git" timecrypt'
readme=/home/user/timecrypt/README.md

step "The README's commands, in one shell"
as_user "cd timecrypt; set -x
    $(block "$readme" 1 | grep -v '^\./dev test')
    set +x
    test -z \"\$(git status --porcelain)\"
    $(walkthrough "$readme")
    sudo apt-get install -qq --no-install-recommends pkg-config man-db >/dev/null
    man --where timecrypt | grep /.local/share/man/
    export PKG_CONFIG_PATH=~/.local/lib/pkgconfig
    $(example docs/example.c)"

step "Packaging again gives the same bytes"
as_user 'cd timecrypt; umask 077; TZ=Asia/Tokyo ./dev package ~/again
    sha256sum dist/*.deb; cmp dist/*.deb ~/again/*.deb'

# Last, so that what the tests install cannot stand in for anything that the other commands lack.
if [[ $1 == clone ]]; then
    step "The tests"
    as_user "cd timecrypt; $(block "$readme" 1 | grep '^\./dev test')"
fi
