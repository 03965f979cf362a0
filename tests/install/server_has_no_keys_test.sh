#!/usr/bin/env bash
# The server must link nothing that derives, holds or uses a stream's keys.
set -euo pipefail

ours='tc_(aes|tree|heac|salt|seal|unseal|keys|keyring|cipher|series_key|identity|definition_open)'
theirs='EVP_(Cipher|Encrypt|Decrypt)|crypto_(box|secretbox|aead|sign_detached|sign_seed)'
handles_keys=" ($ours|$theirs)"

if nm server/timecryptd | grep -E "$handles_keys"; then
    echo "timecryptd links the symbols above" >&2
    exit 1
fi
# The search has to be able to find them, and the server must still have its symbols.
(($(nm client/cli/timecrypt | grep -cE "$handles_keys") > 20))
(($(nm server/timecryptd | grep -c ' tc_signature_is_valid') == 1))
