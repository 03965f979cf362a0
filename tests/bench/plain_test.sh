#!/usr/bin/env bash
# The baseline of the overhead benchmark must have no cryptography left in it. The linker drops
# what nothing calls, so whatever remains could run. TLS is gRPC's, and is off in that benchmark.
set -euo pipefail

if [[ -n ${TIMECRYPT_TEST_SANITIZED:-} ]]; then
    echo "NOTICE: skipped: only an optimised build drops unused code" >&2
    exit 0
fi

libraries='EVP_(Cipher|Encrypt|Decrypt|Digest|MAC|aes)|SHA[0-9]|HMAC|AES_|explicit_bzero'
libraries+='|crypto_(sign|box|hash|auth|generichash|onetimeauth|scalarmult|core|stream|aead|pwhash)'
ours='tc_(random|aes|heac|seal|unseal|hash_parts|mac_parts|tree_key|signature|keys_sign)'
instructions='v?(aes(enc|dec|keygen)|sha(1|256)|pclmul)'

# The symbol table is no guide: it keeps the imports of code that was dropped.
cryptography() {
    objdump -d --no-show-raw-insn "$1" |
        { grep -E ":\s+($instructions|.*<(__)?($libraries|$ours)[^+]*>)" || true; }
}

for program in bench/plain/timecrypt-bench bench/plain/timecryptd; do
    found=$(cryptography "$program")
    if [[ -n $found ]]; then
        printf '%s needs stand-ins for whatever uses these:\n%s\n' "$program" "$found" >&2
        exit 1
    fi
done
# The search has to be able to find it.
(($(cryptography bench/load/timecrypt-bench | wc -l) > 15))
(($(cryptography server/timecryptd | wc -l) > 2))
