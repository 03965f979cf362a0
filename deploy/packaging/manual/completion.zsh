#compdef timecrypt timecryptd timecrypt-bench
# Completion in zsh, made from the programs' syntax.

# PATH|WORD|TAKES|HELP
local rows='
@TABLE@
'
local -A table
local -a fields commands flags before=("${(@)words[2,CURRENT-1]}") expl
local row word takes at=${service:t} operands=0
for row in ${(f)rows}; do
    fields=("${(@s:|:)row}")
    table[${fields[1]}/${fields[2]}]=${fields[3]}
done

if [[ $PREFIX == --*=* ]]; then
    before+=(${PREFIX%%=*})
    compset -P 1 '*='
fi
for word in "${(@)before}"; do
    if [[ -n $takes ]]; then
        takes=
    elif [[ $word == --* ]]; then
        takes=${table[$at/$word]-${table[${at% *}/$word]-${table[${at%% *}/$word]-}}}
    elif [[ $operands == 0 && $word == [a-z]* && -n ${table[$at/$word]+1} ]]; then
        at+=" $word"
    else
        (( ++operands ))
    fi
done

for row in ${(f)rows}; do
    fields=("${(@s:|:)row}")
    if [[ $fields[2] == --* && "$at " == "$fields[1] "* ]]; then
        flags+=("$fields[2]${fields[4]:+:$fields[4]}")
    elif [[ $fields[2] == [a-z]* && $at == "$fields[1]" && $operands == 0 ]]; then
        commands+=("$fields[2]${fields[4]:+:$fields[4]}")
    fi
done
[[ -n $takes || $PREFIX == -* ]] || takes=${table[$at/$((operands + 1))]-}

case $takes in
file) _files ;;
directory) _files -/ ;;
zone) _time_zone ;;
one\ *) _wanted values expl value compadd -- ${=takes#* } ;;
some\ *) _values -s , value ${=takes#* } ;;
text) _message value ;;
*)
    if [[ $PREFIX != -* && $#commands -gt 0 ]]; then
        _describe -t commands command commands
    else
        _describe -t flags flag flags
    fi
    ;;
esac
