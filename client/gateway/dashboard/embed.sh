#!/usr/bin/env bash
# embed.sh FILE...: prints the C source that defines the table of assets.h.
set -euo pipefail

echo '#include "client/gateway/dashboard/assets.h"'
echo 'const tc_asset tc_assets[] = {'
for file in "$@"; do
    echo "{\"${file##*/}\", {(const uint8_t[]){"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo "}, $(wc -c <"$file")}},"
done
echo '{0}};'
