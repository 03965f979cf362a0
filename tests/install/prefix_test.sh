#!/usr/bin/env bash
# The installed files: the SDK example builds on each library and runs, and so does the demo.
set -euo pipefail

work=$TEST_TMPDIR
tar -xf prefix.tar -C "$work" --touch
export PKG_CONFIG_PATH=$work/lib/pkgconfig TIMECRYPT_HOME=$work/home TIMECRYPT_SERVER
[[ -f $work/share/timecrypt/proto/timecrypt/v1/timecrypt.proto ]]

# The firmware's sources are whole.
(
    cd "$work/share/timecrypt/firmware"
    read -ra sources < <(make -s -f client/device/example/Makefile sources)
    cc -M -DTC_DEVICE -I.  "${sources[@]}" client/device/example/main.c >/dev/null
)

# Both libraries offer the header's functions, and nothing else.
declared=$(cat "$work"/include/timecrypt/*.h | tr '\n' ' ' | grep -oE 'TC_API [^;(#]*\btc_\w+\(' |
    grep -oE 'tc_\w+\($' | tr -d '(' | sort)
functions() { nm --defined-only --extern-only "$@" | awk '$2 == "T" { print $3 }' | sort; }
diff <(echo "$declared") <(functions "$work/lib/libtimecrypt.a")
diff <(echo "$declared") <(functions -D "$work/lib/libtimecrypt.so" | grep -vE '^_(init|fini)$')
c++ -fsyntax-only -Wall -Wextra -Wpedantic -Werror -x c++ "$work/include/timecrypt.h"

flags=(-std=c99 -Wall -Wextra -Wpedantic -Werror)
[[ -z ${TIMECRYPT_TEST_SANITIZED:-} ]] || flags+=("-fsanitize=address,undefined")
read -ra shared < <(pkg-config --cflags --libs timecrypt)
read -ra static < <(pkg-config --cflags --libs --static timecrypt)
cc "${flags[@]}" docs/example.c "${shared[@]}" -o "$work/shared"
cc "${flags[@]}" docs/example.c "${static[@]/#-ltimecrypt/-l:libtimecrypt.a}" -o "$work/static"

mkfifo "$work/log"
"$work/bin/timecryptd" --data "$work/data" --listen 127.0.0.1:0 2>"$work/log" &
server=$!
trap 'kill "$server"; wait "$server"' EXIT
IFS='=' read -r _ _ _ _ TIMECRYPT_SERVER <"$work/log"
"$work/bin/timecrypt" init

for program in shared static; do
    diff <("$work/$program") - <<'EOF'
2025-01-01T00:00:00Z 62.49
2025-01-01T06:00:00Z 67.49
2025-01-01T12:00:00Z 72.49
2025-01-01T18:00:00Z 77.49
EOF
done

TMPDIR=$work "$work/bin/timecrypt-bench" --operations 20 | grep '^total  *20 operations'

# Hardening.
for file in "$work"/bin/* "$work/lib/libtimecrypt.so.0"; do
    elf=$(readelf --wide --program-headers --dynamic --dyn-syms "$file")
    for wanted in 'type is DYN' GNU_RELRO BIND_NOW 'GNU_STACK.* RW ' __stack_chk_fail; do
        grep -q "$wanted" <<<"$elf" || { echo "$file lacks $wanted" >&2; exit 1; }
    done
    [[ -n ${TIMECRYPT_TEST_SANITIZED:-} ]] || grep -q 'printf_chk' <<<"$elf"
done

# The benchmarks' build without cryptography is made by wrapping, and must never be installed.
symbols=$(nm -A "$work"/bin/* "$work"/lib/libtimecrypt.{a,so.0})
(($(grep -c ' tc_signature_is_valid$' <<<"$symbols") == 5))
(($(grep -c '__wrap_' <<<"$symbols") == 0))
diff <(ls "$work/bin") <(printf '%s\n' timecrypt timecrypt-bench timecryptd)

TMPDIR=$work tools/demo.sh . | tee "$work/demo"
grep -q '^2025-12 .*█' "$work/demo"
grep -q '^owner/meter  kwh .* 96 ' "$work/demo"
grep -q 'beyond what you were granted' "$work/demo"
[[ $(awk '/^2025-06-01T/ { printf "%s", $3 }' "$work/demo") == 001221 ]]
grep -q 'verification failed' "$work/demo"
tail -n 1 "$work/demo" | grep -q 'open the dashboard'
