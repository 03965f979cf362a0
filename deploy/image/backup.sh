#!/bin/sh
# backup FLAG...: the backup service of compose.yaml. It runs timecryptd backup with these flags
# every $TIMECRYPT_BACKUP_HOURS, and then checks all the backups.
set -eu

directory=${TIMECRYPT_BACKUP_DIRECTORY:-/backups}
hours=${TIMECRYPT_BACKUP_HOURS:-24}
retry_s=300

case $hours in
'' | 0* | *[!0-9]*)
    echo "TIMECRYPT_BACKUP_HOURS takes a whole number from 1, not '$hours'." >&2
    exit 2
    ;;
esac

# In the background, since a shell takes no signal while a command runs. Stopping harms no backup.
child=
run() {
    "$@" &
    child=$!
    wait "$child"
}
trap '[ -z "$child" ] || kill "$child" 2>/dev/null; exit 0' INT TERM

# The time is on disk, so that restarts do not push the older backups out.
seconds_to_wait() {
    last=$(cat "$directory/last" 2>/dev/null) || last=0
    case $last in '' | 0* | *[!0-9]*) last=0 ;; esac
    now=$(date +%s)
    echo $((last > now ? 0 : last + hours * 3600 - now))
}

while :; do
    left=$(seconds_to_wait)
    if [ "$left" -gt 0 ]; then
        run sleep "$left"
    elif run timecryptd backup "$directory/archive" "$@"; then
        date +%s >"$directory/last"
        run timecryptd backups "$directory/archive" --check || echo "The check has failed." >&2
    else
        echo "The backup has failed; the next try is in $retry_s s." >&2
        run sleep "$retry_s"
    fi
done
