#!/usr/bin/env bash
# Tests what configuring does without the system's CLI11, against a mirror in a local folder.
# Usage: fetch_test.sh CMAKE
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

mkdir -p "$work"/{project,mirror,library-1.0/include}
echo 'enum { kAnswer = 0 };' >"$work/library-1.0/include/library.h"
echo -e '#include <library.h>\nint main(void) { return kAnswer; }' >"$work/project/main.c"
tar -czf "$work/library.tar.gz" -C "$work" library-1.0
cat >"$work/project/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.22)
project(fetching C)
include($here/../../cmake/Fetch.cmake)
set(ocblas_pin_CLI11 library.tar.gz $(sha256sum <"$work/library.tar.gz" | cut -d' ' -f1) CLI11::CLI11)
ocblas_require_or_fetch(CLI11 libcli11-dev)
add_executable(main main.c)
target_link_libraries(main CLI11::CLI11)
END
configure=("$1" -S "$work/project" -B "$work/build" -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON
  -DOCBLAS_FETCH_FROM="file://$work/mirror")

expect_refusal() {
  local message
  ! message=$("${configure[@]}" 2>&1) || fail "It was configured with $1"
  [[ $message == *libcli11-dev* && $message == *"$2"* ]] || fail "$message"
}
expect_refusal "no archive" library.tar.gz
echo other >"$work/mirror/library.tar.gz"
expect_refusal "a wrong archive" SHA-256

mv "$work/library.tar.gz" "$work/mirror"
"${configure[@]}"
rm "$work/mirror/library.tar.gz"
"${configure[@]}"
"$1" --build "$work/build"
