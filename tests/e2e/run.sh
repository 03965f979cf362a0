#!/bin/sh
# Runs one file of end-to-end tests. Further arguments go to unittest.
set -eu
exec /usr/bin/python3 -B "$@" --verbose
