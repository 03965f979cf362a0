#!/usr/bin/env bash
# count_tests.sh LOG...: adds up the test cases in Bazel's logs, and repeats notices of skips.
# If TIMECRYPT_ALLOWED_SKIPS names a list like .ci/allowed_skips, any other skip is a failure.
set -euo pipefail

holds() {
    case $1 in
    no-data) [[ ! -d ${TIMECRYPT_TEST_DATA:-../shared/data} ]] ;;
    no-namespaces) ! unshare --user --map-root-user --mount --net true 2>/dev/null ;;
    no-aes-ni) ! grep -qw aes /proc/cpuinfo ;;
    sanitized) [[ $2 == *-fastbuild* ]] ;;
    *) false ;;
    esac
}

is_allowed() {
    local log=$1 notice=$2 condition reason
    while read -r condition reason; do
        [[ $notice != "$reason"* ]] || ! holds "$condition" "$log" || return 0
    done <"$TIMECRYPT_ALLOWED_SKIPS"
    return 1
}

# Prints how many cases passed, failed and were skipped.
count() {
    awk '
    /^\[====\] Synthesis:/ { passed += $7; failed += $10; next }
    /^\[SKIP\]/ { skipped++ }
    /^Ran [0-9]+ tests? in/ { passed += $2; next }
    /^(OK|FAILED) \(/ {
        gsub(/[(),]/, " ")
        for (i = 2; i <= NF; i++) {
            split($i, pair, "=")
            passed -= pair[2]
            if (pair[1] == "skipped") skipped += pair[2]; else failed += pair[2]
        }
    }
    END { printf "%d %d %d\n", passed, failed, skipped }' "$@" </dev/null
}

status=0
for log in "$@"; do
    notices=$(sed -n 's/.*NOTICE: skipped: //p' "$log" | sort -u)
    read -r _ _ skipped < <(count "$log")
    [[ -n $notices || $skipped == 0 ]] || notices="no reason is given"
    while read -r notice; do
        [[ -n $notice ]] || continue
        test=${log##*/testlogs/}
        echo "NOTICE: ${test%/test.log} skipped: $notice"
        if [[ -n ${TIMECRYPT_ALLOWED_SKIPS:-} ]] && ! is_allowed "$log" "$notice"; then
            echo "ERROR: $TIMECRYPT_ALLOWED_SKIPS does not allow that here"
            status=1
        fi
    done <<<"$notices"
done
read -r passed failed skipped < <(count "$@")
echo "$passed passed, $failed failed, $skipped skipped"
exit "$status"
