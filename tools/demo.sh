#!/usr/bin/env bash
# demo.sh BUILD_DIR [FILE [IMPORT FLAG]...]: a tour of TimeCrypt on a temporary server.
set -euo pipefail

built=$1
shift
work=$(mktemp -d)
server=
gateway=
stop() { [[ -z $1 ]] || { kill "$1" 2>/dev/null && wait "$1"; } || true; }
stop_server() { stop "$server"; server=; }
trap 'stop "$gateway"; stop_server; rm -rf "$work"' EXIT

tar -xf "$built/prefix.tar" -C "$work" --touch
export PATH=$work/bin:$PATH TIMECRYPT_HOME=$work/owner TIMECRYPT_SERVER

# announced PROCESS LOG PREFIX: waits for a line with that prefix, and prints the rest of it.
announced() {
    until sed -n "s/.*$3//p" "$2" | grep .; do
        kill -0 "$1" 2>/dev/null || { cat "$2" >&2; return 1; }
        sleep 0.05
    done
}

# start_server PROGRAM [ARGUMENT]...
start_server() {
    : >"$work/log"
    "$1" --data "$work/data" "${@:2}" --listen 127.0.0.1:0 2>>"$work/log" &
    server=$!
    TIMECRYPT_SERVER=$(announced "$server" "$work/log" 'listening address=')
}

step() { printf '\n== %s\n' "$1"; }

show() {
    printf '$ %s\n' "${*//$work\//}"
    "$@"
}

# refused CODE COMMAND...: the command has to fail with that exit code.
refused() {
    local code=0
    show "${@:2}" 2>&1 || code=$?
    echo "(exit $code)"
    ((code == $1))
}

# A reading every quarter of an hour of 2025, higher in winter and in the evening.
synthetic_year() {
    awk 'BEGIN {
        srand(1); print "time,kwh"
        for (i = 0; i < 365 * 96; i++) {
            season = 1 + 0.5 * cos(i / (365 * 96) * 6.283)
            hour = 1 + 0.6 * cos((i % 96 - 76) / 96 * 6.283)
            printf "%d,%.3f\n", 1735689600 + i * 900, 0.1 * season * hour * (0.5 + rand())
        }
    }'
}

# A minute of an accelerometer at 5 Hz: resting, walking, running, and walking again.
synthetic_minute() {
    awk 'BEGIN {
        srand(1); print "time,acceleration"; split("0 0 2 9 9 2", swings)
        for (i = 0; i < 300; i++) {
            value = 9.8 + swings[int(i / 50) + 1] * sin(i * 1.3) + 0.2 * rand()
            printf "2025-06-01T08:00:%06.3fZ,%.2f\n", i / 5, value
        }
    }'
}

step "Start a server, and make an identity. The server never gets a key."
start_server timecryptd
show timecrypt init 2>/dev/null

if (($# > 0)); then
    step "Encrypt and import your file"
    streams='meter*'
else
    step "Encrypt and import a synthetic year of meter readings"
    synthetic_year >"$work/readings.csv"
    set -- "$work/readings.csv"
    streams=meter
fi
show timecrypt import meter "$@"

step "Monthly means: the server adds ciphertext, and the client verifies and decrypts"
show timecrypt query "$streams" --every 1mo --stats mean --plot
show timecrypt query "$streams" --stats count,sum,min,max,stddev

step "Share daily means with a second person. Their keys open nothing finer."
as_insurer() { TIMECRYPT_HOME=$work/insurer "$@"; }
timecrypt contact add insurer "$(as_insurer timecrypt init 2>/dev/null)"
as_insurer timecrypt contact add owner "$(timecrypt id)"
stream=$(timecrypt streams --format json | sed -n '2s/^ *{"stream":"\(.*\)","access".*/\1/p')
stream=${stream//\\\\/\\}
show timecrypt grant "$stream" insurer --resolution 1d
echo "As the insurer:"
as_insurer show timecrypt query "owner/$stream" --every 1d | sed -n 1,7p
as_insurer refused 3 timecrypt query "owner/$stream" --every 1h

step "Share with a clinic's group. Its administrator adds and removes doctors."
as_clinic() { TIMECRYPT_HOME=$work/clinic "$@"; }
as_doctor() { TIMECRYPT_HOME=$work/doctor "$@"; }
as_clinic timecrypt init &>/dev/null
as_clinic timecrypt contact add doctor "$(as_doctor timecrypt init 2>/dev/null)"
as_doctor timecrypt contact add owner "$(timecrypt id)"
timecrypt contact add clinic "$(as_clinic timecrypt group create doctors 2>/dev/null)"
show timecrypt grant "$stream" clinic --expires 90d --private
echo "As the clinic, and then as its doctor:"
as_clinic show timecrypt group add doctors doctor
as_doctor show timecrypt query "owner/$stream" --stats count,mean
as_clinic show timecrypt group remove doctors doctor
as_doctor refused 3 timecrypt query "owner/$stream" --stats count,mean

step "Label a synthetic minute of movement: 0 is resting, 1 walking and 2 running"
synthetic_minute | timecrypt import watch - >/dev/null
cp "$built/tools/activity.onnx" "$work"
show timecrypt model add activity "$work/activity.onnx"
show timecrypt infer activity watch --every 10s

step "What the server holds"
stop_server
"$built/tools/inspect" "$work/data"

step "A server that flips one bit of each sum is caught"
start_server "$built/tests/support/lying_server" flip sum 0
refused 4 timecrypt query "$streams" --stats mean

step "The dashboard"
if [[ -t 0 && -t 1 ]]; then
    stop_server
    start_server timecryptd
    : >"$work/gateway.log"
    TIMECRYPT_GATEWAY_TOKEN='' timecrypt gateway --listen 127.0.0.1:0 &>>"$work/gateway.log" &
    gateway=$!
    link=$(announced "$gateway" "$work/gateway.log" 'dashboard: ')
    printf 'Open %s\n' "$link"
    read -rp "Press Enter to end the demo and delete its data. " || echo
else
    echo "On a terminal, ./dev demo stays up here with a link to this data's dashboard."
fi

printf '\nTo keep going: ./dev install ~/.local, then see README.md.\n'
echo "To open the dashboard then, run timecrypt gateway and follow the link that it prints."
