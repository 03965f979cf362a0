#!/usr/bin/env bash
# flatten.sh HEADER...: prints timecrypt.h with the text of each header where it is first included.
set -euo pipefail

declare -A unread=()
for path in "$@"; do unread[${path##*/}]=$path; done

flatten() {
    local path=${unread[$1]:-} line
    [[ -n $path ]] || return 0
    unread[$1]=
    while IFS= read -r line; do
        if [[ $line =~ ^#include\ \"(.*/)?(.*)\"$ ]]; then
            flatten "${BASH_REMATCH[2]}"
        else
            printf '%s\n' "$line"
        fi
    done <"$path"
}
flatten timecrypt.h
