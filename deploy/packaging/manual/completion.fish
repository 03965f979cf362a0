# Completion in fish for timecrypt, timecryptd and timecrypt-bench, made from their syntax.

# PATH|WORD|TAKES|HELP
set -g __timecrypt_table (string split -n \n '
@TABLE@
')

# Prints what WORD takes at the first PATH that has it.
function __timecrypt_takes -a word
    for path in $argv[2..]
        set -l start (string escape --style=regex -- "$path|$word|")
        string replace -rf -- "^$start([^|]*).*" '$1' $__timecrypt_table; and return
    end
    return 1
end

function __timecrypt_offer -a pattern
    string replace -rf -- "^$pattern\|[^|]*\|(.*)" '$1\t$2' $__timecrypt_table
end

function __timecrypt_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l paths (string replace -r '.*/' '' -- $words[1])
    set -l prefix (string match -r -- '^--[^=]*=' $current)
    set -a words (string trim -r -c = -- $prefix)
    set current (string replace -r -- '^--[^=]*=' '' $current)

    set -l takes ''
    set -l operands 0
    for word in $words[2..]
        if test -n "$takes"
            set takes ''
        else if string match -q -- '--*' $word
            set takes (__timecrypt_takes $word $paths)
        else if test $operands = 0; and string match -qr -- '^[a-z]' $word
            and __timecrypt_takes $word $paths[1] >/dev/null
            set -p paths "$paths[1] $word"
        else
            set operands (math $operands + 1)
        end
    end

    if test -z "$takes"
        if not string match -q -- '-*' "$current"
            test $operands = 0; and __timecrypt_offer "$paths[1]\|([a-z][^|]*)"; and return
            set takes (__timecrypt_takes (math $operands + 1) $paths[1])
        end
        if test -z "$takes"
            for path in $paths
                __timecrypt_offer "$path\|(--[^|]*)"
            end
            return
        end
    end
    set -l values (string split ' ' -- $takes)
    switch $values[1]
        case file
            set values (__fish_complete_path "$current")
        case directory
            set values (__fish_complete_directories "$current")
        case zone
            set values (string replace -rf '^(Z|L \S+) (\S+).*' '$2' </usr/share/zoneinfo/tzdata.zi)
        case some
            set -l earlier (string match -r -- '.*,' "$current")
            set values "$earlier"$values[2..]
        case '*'
            set -e values[1]
    end
    string join \n -- "$prefix"$values
end

for program in timecrypt timecryptd timecrypt-bench
    complete -c $program -e
    complete -c $program -f -a '(__timecrypt_complete)'
end
