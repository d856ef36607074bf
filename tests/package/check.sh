#!/usr/bin/env bash
# Installs a build into a temporary prefix, and uses it from C and C++ as a user would.
# Usage: check.sh CMAKE BUILD_DIR
set -euo pipefail

cmake=$1
build=$2
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OCBLAS_DEVICE=sim

expect_empty() {
  [[ -z $2 ]] || { echo "$1: $2" >&2; exit 1; }
}

"$cmake" --install "$build" --prefix "$work/prefix"
lib=$(dirname "$(find "$work/prefix" -name libocblas.a)")
"$work/prefix/bin/ocblas-dump" --version

declared=$(grep -oP '^OCBLAS_API .*?\Kocblas_\w+(?=\()' "$work/prefix/include/ocblas/ocblas.h" | sort)
for exports in "$(nm -D --defined-only "$lib/libocblas.so")" "$(nm -g --defined-only "$lib/libocblas.a")"; do
  expect_empty "declared or exported, but not both" \
    "$(comm -3 <(echo "$declared") <(awk 'NF == 3 { print $3 }' <<<"$exports" | sort))"
done
expect_empty "needs more than the C and C++ runtimes" "$(readelf -d "$lib/libocblas.so" |
  awk '/NEEDED/ && !/\[(libc|libm|libdl|libpthread|libstdc\+\+|libgcc_s|ld-linux.*)\.so/')"

"$cmake" -S "$here" -B "$work/consumer" -DCMAKE_PREFIX_PATH="$work/prefix"
"$cmake" --build "$work/consumer"
"$work/consumer/shared"
"$work/consumer/static"

read -ra flags <<<"$(PKG_CONFIG_PATH=$lib/pkgconfig pkg-config --cflags --libs ocblas)"
cc -std=c99 -Wall -Wextra -Wpedantic -Werror "$here/../../examples/relu.c" "${flags[@]}" -o "$work/relu"
LD_LIBRARY_PATH=$lib "$work/relu"
