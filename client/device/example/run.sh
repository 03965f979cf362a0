#!/bin/sh
# run.sh FIRMWARE IMAGE ENTROPY [NUMBER]...: runs firmware on an emulated Cortex-M3, with the files
# IMAGE as its flash and ENTROPY, such as /dev/urandom, as its generator. Paths have no space or comma.
set -eu
firmware=$1
shift
exec qemu-system-arm -M mps2-an385 -display none -serial none -monitor none -nic none \
    -icount shift=6 -kernel "$firmware" \
    -semihosting-config "enable=on,target=native$(printf ',arg=%s' "$@")"
