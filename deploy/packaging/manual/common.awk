# Reads what help.awk made of one program, twice, and moves the flags that all of its commands have
# up to the program.
BEGIN { FS = OFS = "\t" }
FNR == NR {
    commands += $2 == "usage" && $1 ~ / /
    if ($2 == "flag") uses[$3, $4, $5]++
    next
}
$2 == "flag" && commands > 1 && uses[$3, $4, $5] == commands {
    sub(/ .*/, "", $1)
    if (moved[$3]++) next
}
{ print }
