#!/usr/bin/env bash
# Adds up the test cases in the logs of the last Bazel test run, and repeats notices of skips.
set -euo pipefail

find -L bazel-testlogs -name test.log -exec cat {} + | awk '
    /^\[====\] Synthesis:/ { passed += $7; failed += $10; next }
    /^Ran [0-9]+ tests? in/ { passed += $2; next }
    /^(OK|FAILED) \(/ {
        gsub(/[(),]/, " ")
        for (i = 2; i <= NF; i++) {
            split($i, pair, "=")
            passed -= pair[2]
            if (pair[1] == "skipped") skipped += pair[2]; else failed += pair[2]
        }
        next
    }
    tolower($0) ~ /notice|skipping/ && !seen[$0]++
    END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }'
