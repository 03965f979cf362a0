#!/usr/bin/env bash
# press_tab.sh SHELL TEXT...: types each text and a tab into a real shell on a terminal, and prints the
# line that results.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Control-T saves the line, and ends the shell.
case $1 in
bash)
    echo "source /usr/share/bash-completion/bash_completion; PS1=ready
        bind -x '\"\\C-t\": echo \"\$READLINE_LINE\" >$work/line; exit'" >"$work/rc"
    shell="bash --rcfile $work/rc"
    ;;
zsh)
    echo "autoload compinit; compinit -D; PS1=ready
        save() { print -r -- \$BUFFER >$work/line; exit }; zle -N save; bindkey '^T' save" >"$work/.zshrc"
    shell="env ZDOTDIR=$work zsh"
    ;;
fish)
    echo "function fish_prompt; echo ready; end
        function save; commandline >$work/line; exec true; end; bind \\ct save" >"$work/rc"
    shell="fish --private --init-command 'source $work/rc'"
    ;;
esac
shift
: >"$work/screen"
# shellcheck disable=SC2094 # the typing waits for the screen
{
    timeout 60 sh -c "until grep -q ready $work/screen; do sleep 0.1; done"
    printf '%s\t' "$@"
    printf '\024'
    timeout 60 sh -c "until test -s $work/line; do sleep 0.1; done"
} | TERM=xterm timeout 120 script --quiet --flush --command "$shell" /dev/null >"$work/screen"
cat "$work/line"
