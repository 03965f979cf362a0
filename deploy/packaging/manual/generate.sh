#!/usr/bin/env bash
# generate.sh DESCRIBE PREFIX VERSION: writes the man pages and the shells' completion under
# PREFIX/share. Every command and flag comes from the program DESCRIBE.
set -euo pipefail

here=$(dirname "$0")
describe=$1 share=$2/share version=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for template in "$here"/*.[1-8].in; do
    page=$(basename "$template" .in)
    mkdir -p "$share/man/man${page##*.}"
    while IFS= read -r line; do
        if [[ $line == @*@ ]]; then
            "$describe" "${page%.*}" "${line//@/}"
        else
            printf '%s\n' "${line//@VERSION@/$version}"
        fi
    done <"$template" >"$share/man/man${page##*.}/$page"
done

"$describe" >"$work/table"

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
