# Completion in bash for timecrypt, timecryptd and timecrypt-bench, made from their syntax.
# shellcheck shell=bash disable=SC1112

# PATH|WORD|TAKES|HELP
_timecrypt_table='
@TABLE@
'

_timecrypt() {
    local -A table=()
    local -a words=() offers=()
    local path word takes glue='' IFS=$' \t\n'
    while IFS='|' read -r path word takes _; do
        [[ -z $path ]] || table["$path|$word"]=$takes
    done <<<"$_timecrypt_table"

    # Bash splits words at = and :, and replaces only the last piece.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        if [[ ${#words[@]} -gt 0 && ($word == [=:] || -n $glue) ]]; then
            words[${#words[@]} - 1]+=$word
        else
            words+=("$word")
        fi
        [[ $word == [=:] ]] && glue=1 || glue=
    done
    local current=${words[${#words[@]} - 1]} piece=$2 operands=0 key
    unset "words[${#words[@]}-1]"
    [[ $current != --*=* ]] || words+=("${current%%=*}")

    path=${1##*/} takes=
    for word in "${words[@]}"; do
        if [[ -n $takes ]]; then
            takes=
        elif [[ $word == --* ]]; then
            takes=${table["$path|$word"]-${table["${path% *}|$word"]-${table["${path%% *}|$word"]-}}}
        elif [[ $operands == 0 && $word == [a-z]* && -n ${table["$path|$word"]+1} ]]; then
            path+=" $word"
        else
            operands=$((operands + 1))
        fi
    done

    if [[ -z $takes && $current != -* ]]; then
        takes=${table["$path|$((operands + 1))"]-}
        for key in "${!table[@]}"; do
            [[ $operands != 0 || $key != "$path|"[a-z]* ]] || offers+=("${key#*|}")
        done
    fi
    if [[ -z $takes && ${#offers[@]} == 0 ]]; then
        for key in "${!table[@]}"; do
            [[ $key != *'|--'* || "$path " != "${key%|*} "* ]] || offers+=("${key#*|}")
        done
    fi
    case $takes in
    file) compopt -o default ;;
    directory) compopt -o dirnames ;;
    zone)
        mapfile -t offers < <(sed -n 's/^Z \([^ ]*\).*/\1/p; s/^L [^ ]* //p' \
            /usr/share/zoneinfo/tzdata.zi 2>/dev/null)
        ;;
    one\ *) read -ra offers <<<"${takes#* }" ;;
    some\ *)
        for word in ${takes#* }; do offers+=("${piece%"${piece##*,}"}$word"); done
        compopt -o nospace
        ;;
    esac
    COMPREPLY=()
    for word in "${offers[@]}"; do
        [[ $word != "$piece"* ]] || COMPREPLY+=("$word")
    done
}

complete -F _timecrypt timecrypt timecryptd timecrypt-bench
