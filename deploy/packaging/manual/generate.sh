#!/usr/bin/env bash
# generate.sh PREFIX VERSION: writes the man pages and the shells' completion under PREFIX/share.
# Every command and flag comes from the --help of the programs in PREFIX/bin.
set -euo pipefail
export LC_ALL=C

here=$(dirname "$0")
bin=$1/bin share=$1/share version=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

describe() { "$bin/$1" "${@:2}" --help | awk -v "path=$*" -f "$here/help.awk"; }

for program in timecrypt timecryptd timecrypt-bench; do describe "$program" >"$work/$program"; done
# Only the client's commands have a --help each.
cp "$work/timecrypt" "$work/client"
awk -F '\t' '$2 == "command" { print $3 }' "$work/timecrypt" | while read -r command; do
    describe timecrypt "$command"
done >>"$work/client"
awk -f "$here/common.awk" "$work/client" "$work/client" >"$work/timecrypt"
echo >"$work/libtimecrypt"

for template in "$here"/*.[1-8].in; do
    page=$(basename "$template" .in)
    mkdir -p "$share/man/man${page##*.}"
    awk -v "program=${page%.*}" -v "version=$version" -f "$here/page.awk" "$work/${page%.*}" \
        "$template" >"$share/man/man${page##*.}/$page"
done

cat "$work"/timecrypt* >"$work/all"
awk -f "$here/words.awk" "$work/all" "$work/all" >"$work/table"

# completion SHELL FILE [LINK]...: bash and fish look for a file with each program's name.
completion() {
    local link
    mkdir -p "$(dirname "$share/$2")"
    sed -e "/^@TABLE@$/{r $work/table" -e 'd}' "$here/completion.$1" >"$share/$2"
    for link in "${@:3}"; do ln -s "${2##*/}" "$share/${2%/*}/$link"; done
}
completion bash bash-completion/completions/timecrypt timecryptd timecrypt-bench
completion zsh zsh/site-functions/_timecrypt
completion fish fish/vendor_completions.d/timecrypt.fish timecryptd.fish timecrypt-bench.fish
