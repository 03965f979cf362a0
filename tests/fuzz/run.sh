#!/usr/bin/env bash
# Runs libFuzzer on one target, or on each in turn. Usage: run.sh FUZZER TARGET|all SECONDS
set -euo pipefail
fuzzer=$1 wanted=$2 seconds=$3
store=${XDG_CACHE_HOME:-$HOME/.cache}/timecrypt/fuzz

mapfile -t targets < <(env -u TIMECRYPT_FUZZ_TARGET "$fuzzer" | sort -u)
if [[ $wanted != all ]]; then
    [[ " ${targets[*]} " == *" $wanted "* ]] || {
        echo "There is no target '$wanted'. There are: ${targets[*]}" >&2
        exit 2
    }
    targets=("$wanted")
fi

# A fuzzer that has found something does not clean up.
TEST_TMPDIR=$(mktemp -d)
trap 'rm -rf "$TEST_TMPDIR"' EXIT
export TEST_TMPDIR UBSAN_OPTIONS=print_stacktrace=1

status=0
for target in "${targets[@]}"; do
    corpus=$store/$target log=$store/$target.log
    mkdir -p "$corpus"
    if TIMECRYPT_FUZZ_TARGET=$target TIMECRYPT_FUZZ_SEEDS=$corpus "$fuzzer" "$corpus" \
        -max_total_time="$seconds" -timeout=20 -malloc_limit_mb=512 -print_funcs=0 \
        -artifact_prefix="$store/$target-" >"$log" 2>&1; then
        echo "$target: $(tail -n 1 "$log")"
    else
        status=1
        grep -v '^#' "$log" | tail -n 60
        echo "$target: FAILED. To repeat it: TIMECRYPT_FUZZ_TARGET=$target $fuzzer INPUT"
    fi
done
exit "$status"
