#!/usr/bin/env bash
# Runs a test under ThreadSanitizer. It fails on a report from any process, even one that the test
# kills or whose exit code it does not look at.
set -euo pipefail

reports=$(mktemp -d "$TEST_TMPDIR/tsan.XXXXXX")
export TSAN_OPTIONS="log_path=$reports/report suppressions=$PWD/tools/tsan.supp second_deadlock_stack=1"
status=0
"$@" || status=$?
for report in "$reports"/*; do
    [[ -e $report ]] || continue
    cat "$report"
    status=1
done
exit "$status"
