#!/usr/bin/env bash
# Shows that abi.sh and footprint.sh can fail, on edited headers and stand-ins for the library.
# Usage: guards_test.sh HEADER
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

header=$1
library=$work/library.so

expect_failure() {
  local complaint=$1
  shift
  ! "$@" >/dev/null 2>"$work/errors" || fail "passed, without: $complaint"
  grep -qF "$complaint" "$work/errors" || fail "failed, without: $complaint"$'\n'"$(<"$work/errors")"
}

# Runs abi.sh on the header as a sed script leaves it, and on a library that exports its functions.
abi_after() {
  sed "$1" "$header" >"$work/ocblas.h"
  grep -oP '^OCBLAS_API .*?\Kocblas_\w+(?=\()' "$work/ocblas.h" | sed 's/.*/int &;/' |
    cc -shared -Wl,-soname,libocblas.so.0 -x c - -o "$library"
  "$here/abi.sh" "$work/ocblas.h" "$library"
}

abi_after 's/OCBLAS_U8, OCBLAS_BOOL/&, OCBLAS_NEW/
  s/int64_t\* expected/int64_t* renamed/
  /^OCBLAS_API int ocblas_version/a typedef struct { int a, b; } ocblas_new_t;\nOCBLAS_API int ocblas_new(void);'

expect_failure "function ocblas_sdot:" abi_after '/ ocblas_sdot(/d'
expect_failure "function ocblas_relu:" abi_after '/ ocblas_relu(/s/int64_t n/int n/'
expect_failure "enumerator OCBLAS_OP_C:" abi_after 's/, OCBLAS_OP_C//'
expect_failure "enumerator OCBLAS_F16:" abi_after 's/OCBLAS_F16, OCBLAS_BF16/OCBLAS_BF16, OCBLAS_F16/'
expect_failure "struct ocblas_tensor_t:" abi_after 's/define OCBLAS_MAX_RANK 8/define OCBLAS_MAX_RANK 9/'
expect_failure "struct ocblas_arg_t:" abi_after 's/int32_t kind;/& int32_t in_padding;/'

footprint_of() {
  cc -shared -x c - -o "$library" "${@:2}" <<<"$1"
  "$here/footprint.sh" "$library"
}

footprint_of 'char table[4900000] = {1};'
expect_failure "larger than 5 MB" footprint_of 'char table[5000000] = {1};'
cc -shared -x c - -o "$work/libother.so" <<<'int other;'
expect_failure libother.so footprint_of 'int x;' -Wl,--no-as-needed -L"$work" -lother
