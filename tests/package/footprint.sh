#!/usr/bin/env bash
# Holds a shared library to 5 MB when stripped, and to the C and C++ runtimes.
# Usage: footprint.sh LIBRARY
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

strip -o "$work/stripped.so" "$1"
bytes=$(stat -c %s "$work/stripped.so")
echo "$bytes bytes when stripped"
((bytes <= 5000000)) || fail "it is larger than 5 MB"

expect_empty "it needs more than the C and C++ runtimes" "$(needed_libraries "$1" |
  grep -vE '^(libc|libm|libdl|libpthread|libstdc\+\+|libgcc_s|ld-linux.*)\.so')"
