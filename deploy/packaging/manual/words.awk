# Reads what help.awk made of the programs, and prints the table that every shell's completion walks:
#
#   PATH|WORD|TAKES|HELP
#
# PATH is the program and the commands so far. WORD is a command, a --flag or an operand's number.
# A flag also belongs to the paths below its own. TAKES is empty for a command or a switch, or else:
# text, file, directory, zone, "one A B..." or, for a list with commas, "some A B...".
BEGIN { FS = "\t" }

function takes(path, placeholder, help,    count, names, i, named) {
    gsub(/[][]/, "", placeholder)
    if (placeholder == "") return ""
    if (placeholder ~ /^(FILE|IMAGE)/) return "file"
    if (placeholder == "DIR") return "directory"
    if (placeholder == "ZONE") return "zone"
    if (placeholder ~ /^KIND/) return "some" terms
    if (placeholder == "LIST") {
        # Only a query has quantiles, and help such as "of count, sum" allows only those.
        count = split(statistics, names, /[,.]? +/)
        for (i = 1; i <= count && names[i] != (path == "timecrypt query" ? "and" : "median"); i++)
            if (help !~ /(^|: )of / || help ~ "[ ,]" names[i] "([ ,]|$)") named = named " " names[i]
        return "some" named
    }
    if (placeholder !~ /^[a-z0-9]+(\|[a-z0-9]+)+$/) return "text"
    gsub(/\|/, " ", placeholder)
    return "one " placeholder
}

function add(path, word, placeholder, help) {
    if ((path, word) in added) return
    added[path, word] = 1
    paths[++rows] = path
    words[rows] = word
    placeholders[rows] = placeholder
    helps[rows] = help
}

# Such as "DIR --data NEW [--part I/N] [--check]".
function add_operands(path, line,    items, count, i, number, flag) {
    count = split(line, items, " ")
    for (i = 1; i <= count && items[i] !~ /^(\[FLAG|COMMAND|[a-z])/; i++) {
        flag = items[i]
        gsub(/[][]/, "", flag)
        if (flag !~ /^--/) {
            if (flag != "|") add(path, ++number, items[i], "")
        } else if (items[i] ~ /\]$/ || items[i + 1] !~ /^[A-Za-z]/) {
            add_unless_listed(path, flag, "")
        } else {
            add_unless_listed(path, flag, items[++i])
        }
    }
}

function add_unless_listed(path, flag, placeholder,    program) {
    program = path
    sub(/ .*/, "", program)
    if (!((path, flag) in listed) && !((program, flag) in listed)) add(path, flag, placeholder, "")
}

# Help such as "propose, query: the end" names the sub-commands that have the flag.
function add_flag(path, flag, placeholder, help,    count, names, i, found) {
    count = split(commands[path], names, " ")
    for (i = 1; i <= count && path ~ / /; i++) {
        if (help !~ "(^|[,;] )" names[i] "(, [a-z]+)*: ") continue
        add(path " " names[i], flag, placeholder, help)
        found = 1
    }
    if (!found) add(path, flag, placeholder, help)
}

FNR == NR {
    if ($2 == "flag") listed[$1, $3] = 1
    if ($2 == "command") commands[$1] = commands[$1] " " $3
    if ($2 == "term") terms = terms " " $3
    if ($2 == "text" && statistics !~ /\.$/ && (statistics != "" || sub(/^Statistics: /, "", $3)))
        statistics = statistics (statistics == "" ? "" : " ") $3
    next
}
$2 == "usage" && $3 !~ /^COMMAND/ { add_operands($1, $3) }
$2 == "command" { add($1, $3, "", $5); add_operands($1 " " $3, $4) }
$2 == "flag" { add_flag($1, $3, $4, $5) }
END {
    for (i = 1; i <= rows; i++) {
        # The table goes between single quotes, in which the shells differ about these.
        help = helps[i]
        gsub(/'/, "’", help)
        gsub(/\\/, "", help)
        print paths[i] "|" words[i] "|" takes(paths[i], placeholders[i], helps[i]) "|" help
    }
}
