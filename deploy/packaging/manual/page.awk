# Reads what help.awk made of one program, and then its page, in which it replaces the lines
# @SYNOPSIS@, @DESCRIPTION@, @COMMANDS@ and @OPTIONS@. -v program= names it.
BEGIN { FS = "\t" }

# Sets each match in a font, and keeps it from being hyphenated.
function mark(text, pattern, font,    out) {
    while (match(text, pattern)) {
        out = out substr(text, 1, RSTART - 1) "\\%\\f" font substr(text, RSTART, RLENGTH) "\\fR"
        text = substr(text, RSTART + RLENGTH)
    }
    return out text
}

# What is typed has to stay ASCII.
function escape(text) {
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/~/, "\\(ti", text)
    gsub(/\^/, "\\(ha", text)
    return (text ~ /^\./ ? "\\&" : "") text
}

function prose(text) { return escape(mark(text, "--[a-z][a-z-]*", "B")) }

function typed(text) {
    text = mark(mark(text, "[A-Z]+", "I"), "--[a-z][a-z-]*", "B")
    gsub(/\\%/, "", text)
    return escape(text)
}

function row(name, operands, help) {
    return ".TP\n\\fB" escape(name) "\\fR" (operands == "" ? "" : " " typed(operands)) "\n" \
        prose(help) "\n"
}

# A heading of a few words is a title, and a longer one is a sentence.
function take_heading(    text, words) {
    text = heading
    heading = ""
    if (text == "") return ""
    if (split(text, words, " ") > 3) return ".PP\n" prose(text) "\n"
    sub(/:$/, "", text)
    return ".SS " escape(text) "\n"
}

function add(section, text) {
    section = $1 == program ? section : $1
    if (previous == "example" && $2 != "example") parts[last] = parts[last] ".EE\n.RE\n"
    parts[section] = parts[section] text
    last = section
    previous = $2
}

FNR == NR {
    if ($2 == "heading") {
        heading = $3
    } else if ($2 == "usage" && $1 == program) {
        add("SYNOPSIS", ".SY " escape(program) "\n" typed($3) "\n.YS\n")
    } else if ($2 == "usage") {
        commands[++count] = $1
        add("", ".SS " escape(substr($1, length(program) + 2)) "\n.SY \"" escape($1) "\"\n" \
            typed($3) "\n.YS\n")
    } else if ($2 == "text" && $3 == "") {
        in_paragraph = 0
    } else if ($2 == "text") {
        add("DESCRIPTION", (in_paragraph ? "" : ".PP\n") prose($3) "\n")
        in_paragraph = 1
    } else if ($2 == "example") {
        add("DESCRIPTION", (previous == "example" ? "" : ".PP\n.RS 4\n.EX\n") escape($3) "\n")
    } else if ($2 == "term") {
        add("DESCRIPTION", take_heading() row($3, $4, $5))
    } else if ($2 == "command" && $5 != "") {
        add("COMMANDS", take_heading() row($3, $4, $5))
    } else if ($2 == "flag") {
        add("OPTIONS", take_heading() row($3, $4, $5))
    }
    next
}

/^@[A-Z]+@$/ {
    name = substr($0, 2, length($0) - 2)
    part = parts[name]
    sub(/^\.PP\n/, "", part)
    if (name == "COMMANDS") {
        # Commands with a section each are first listed, closely.
        if (count > 0) part = ".PD 0\n.TP 13\n" substr(part, length(".TP\n") + 1) ".PD\n"
        for (i = 1; i <= count; i++) part = part parts[commands[i]]
    }
    printf "%s", part
    next
}
{ gsub(/@VERSION@/, version); print }
