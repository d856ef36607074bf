#!/usr/bin/env bash
# Compiles the manual's C and C++ examples, each as the body of a function, and its expressions.
# Usage: check.sh C_COMPILER CXX_COMPILER OCBLAS_DUMP
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$here/../.."

awk -v work="$work" '
  /^```(c|cpp)$/ {
    file = work "/examples." substr($0, 4)
    printf "void example%d(void) {\n#line %d \"%s\"\n", ++count, FNR + 1, FILENAME >file
    ending = "}"
    next
  }
  /^```python$/ { file = work "/" ++count ".expression"; ending = ""; next }
  /^```$/ && file { print ending >file; file = "" }
  file { print >file }
' README.md docs/*.md

flags=(-fsyntax-only -Wall -Wpedantic -Werror -Wno-unused -Iinclude)
"$1" -std=c99 "${flags[@]}" -include "$here/given.h" "$work/examples.c"
"$2" -std=c++17 "${flags[@]}" -include "$here/given.hpp" "$work/examples.cpp"
for expression in "$work"/*.expression; do
  shape=()
  ! grep -qE '@|sum|mean|max' "$expression" || shape=(--shape 64x64)
  # The examples of indexing need integers, and shapes that fit.
  ! grep -q tokens "$expression" || shape=(--shape 64x64 --shape tokens=64 --array tokens=i32
    --shape position=64 --array position=i64 --shape cache=64x8x64 --shape c=32 --shape s=32
    --shape a=64x64 --array seed=i64 --shape seed=1)
  "$3" --expr-file "$expression" "${shape[@]}" >/dev/null
done
