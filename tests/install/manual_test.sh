#!/usr/bin/env bash
# The installed man pages, and completion in bash, agree with --help and with the header.
set -euo pipefail
export LC_ALL=C

tar -xf prefix.tar -C "$TEST_TMPDIR" --touch
cd "$TEST_TMPDIR"
PATH=$PWD/bin:$PATH
# shellcheck source=/dev/null
source share/bash-completion/completions/timecrypt

# same WHAT EXPECTED ACTUAL
same() { [[ $2 == "$3" ]] || { printf '%s: expected\n%s\nbut got\n%s\n' "$@" >&2; exit 1; }; }
flags() { grep -oE -- '--[a-z][a-z-]*' | sort -u; }
listed_flags() { grep -oE -- '^ +--[a-z][a-z-]*' | flags; }

# Stands in for the builtin, which works only while bash is completing.
compopt() { [[ $2 == nospace ]] || echo "<$2>"; }

# offers WORD...: what a tab after the last word offers.
offers() {
    # shellcheck disable=SC2034 # the completion reads these
    local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY piece=${!#}
    _timecrypt "$1" "${piece#=}"
    ((${#COMPREPLY[@]} == 0)) || printf '%s\n' "${COMPREPLY[@]}" | sort
}

# offered 'A B' WORD...
offered() { same "${*:2}" "$1" "$(offers "${@:2}" | paste -sd ' ')"; }

for page in share/man/*/*; do
    name=$(basename "${page%.*}")
    groff -man -ww -Tascii -P-cbou -rLL=500n "$page" >"$name.txt" 2>warnings
    same "warnings about $name" "" "$(<warnings)"
    same "unfilled parts of $name" "" "$(grep '@[A-Z]*@' "$name.txt")"
done

# A page names every flag of its program, and none that is gone.
for program in timecryptd timecrypt-bench; do
    same "$program's page" "$("$program" --help | flags)" \
        "$(grep -v systemctl "$program.txt" | flags)"
    same "$program's flags" "$("$program" --help | listed_flags)" "$(offers "$program" --)"
done

commands=$(timecrypt --help | awk '/^  [a-z]/ { print $1 }' | sort)
(($(wc -l <<<"$commands") > 20))
same commands "$commands" "$(offers timecrypt '')"
common=$(sed -n '/^OPTIONS/,/^COMMANDS/p' timecrypt.txt | grep -ve --version)
for command in $commands; do
    timecrypt "$command" --help >"$command.help"
    expected=$(listed_flags <"$command.help")
    section=$(sed -n "/^   $command\$/,/^ \{0,3\}[^ ]/p" timecrypt.txt)
    same "the page's $command" "$expected" "$(grep -E '^ {7}--' <<<"$common$section" | listed_flags)"
    # These commands' flags belong to their sub-commands.
    same "$command's flags" "$expected" "$({
        offers timecrypt "$command" --
        if [[ $command == cohort || $command == gateway-token ]]; then
            for inner in $(offers timecrypt "$command" ''); do
                offers timecrypt "$command" "$inner" --
            done
        fi
    } | grep -vxe --version | sort -u)"
done
same "timecrypt's page" "$({ timecrypt --help; cat ./*.help; } | flags)" "$(flags <timecrypt.txt)"

names=$(grep -oE '\b(tc|TC)_\w+' libtimecrypt.txt)
for name in $names; do
    grep -qrw "$name" include || { echo "The header has no $name." >&2; exit 1; }
done

offered 'add list remove' timecrypt contact ''
offered 'propose publish' timecrypt --server localhost : 7410 cohort p
offered '--minimum' timecrypt cohort join --m
offered 'csv json table' timecrypt query meter --format ''
offered 'csv line' timecrypt export meter --format =
offered 'json' timecrypt query meter --format = j
offered 'sum,max sum,mean sum,median sum,min' timecrypt query meter --stats sum,m
offered 'mean' timecrypt cohort query ID --stats m
offered 'Europe/Amsterdam' timecrypt import meter --tz Europe/Ams
offered '' timecrypt import ''
offered '<default>' timecrypt import --dry-run meter --tz UTC ''
offered '<dirnames>' timecrypt id --home ''
offered 'backup backups' timecryptd b
offered '<dirnames>' timecryptd backup --keep 7 ''
offered '--shards' timecryptd status --sh
offered 'frontend storage' timecryptd --role ''
offered 'long,recent' timecrypt-bench --mix long,r
