# Reads one --help text. -v path= is the program, and then the command if the text is a command's.
# Each line of output is the path, a type and that type's fields, with tabs between them:
#
#   usage    LINE                      without the path
#   text     LINE                      an empty one ends a paragraph
#   example  LINE
#   heading  TEXT                      of the rows that follow
#   flag     --NAME  PLACEHOLDER  HELP
#   command  NAME    OPERANDS     HELP
#   term     NAME                 HELP in a table of anything else
BEGIN { OFS = "\t" }

# A row is held back, because its help may go on.
function flush() {
    if (row != "") print path, row, help
    row = ""
}

function first_word(text) {
    sub(/ .*/, "", text)
    return text
}

function rest(text, start) {
    text = substr(text, length(start) + 1)
    sub(/^ +/, "", text)
    return text
}

function usage(line,    forms, count, i) {
    line = rest(line, path)
    print path, "usage", line
    has_commands = has_commands || line ~ /^(COMMAND|[a-z])/
    # "add NAME ID | list" has no table of its commands.
    if (line !~ /^[a-z].* \| /) return
    sub(/ \[FLAG\].*/, "", line)
    count = split(line, forms, / \| /)
    for (i = 1; i <= count; i++)
        print path, "command", first_word(forms[i]), rest(forms[i], first_word(forms[i])), ""
}

function start_row(line,    name, left) {
    flush()
    if (held != "") print path, "heading", held
    held = ""
    name = first_word(line)
    left = line
    sub(/  .*/, "", left)
    if (name ~ /^--/) left = left == name ? name : name " " first_word(rest(left, name))
    row = (name ~ /^--/ ? "flag" : has_commands ? "command" : "term") OFS name OFS rest(left, name)
    help = rest(line, left)
}

# So is a line of text, which is a heading if a row follows.
function text(line) {
    flush()
    if (held != "") print path, "text", held
    if (line == "") print path, "text", ""
    held = line
}

NR == 1 || (in_usage && /^ /) { in_usage = 1; usage(substr($0, length("Usage: ") + 1)); next }
{ in_usage = 0 }
# The pages have a section for these.
/Exit codes: / { exit }
/^  timecrypt / { text(""); print path, "example", substr($0, 3); next }
/^  [^ ]/ { start_row(substr($0, 3)); next }
/^   / { help = help (help == "" ? "" : " ") rest($0, ""); next }
{ text($0) }
END { text("") }
