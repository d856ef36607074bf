#!/usr/bin/env bash
# Fails if a line of abi.txt is no longer true of a header and its library. What is new passes, and
# --record adds it to abi.txt.
# Usage: abi.sh HEADER LIBRARY [--record]
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

# The header's own text on one line, without comments or macros.
text=$(grep -v '^#include' "$1" | cc -E -P -x c - | tr '\n' ' ')

# The compiler describes each name, so a parameter's name or a type's spelling does not count.
{
  nm -D --defined-only "$2" | awk '{ print "FUNCTION(" $3 ");" }'
  grep -oP '\bOCBLAS_\w+' <<<"$text" | sed 's/.*/ENUMERATOR(&);/'
  grep -oP '\bocblas_\w+_t\b' <<<"$text" | sort -u | sed 's/.*/TYPE(&);/'
  grep -oP 'typedef struct[^{;]*\{[^}]*\} *\w+' <<<"$text" | while read -r struct; do
    name=${struct##*[ \}]}
    echo "STRUCT($name, $(grep -oP '\w+(?=(\[[^]]*\])* *[,;])' <<<"$struct" |
      sed "s/.*/FIELD($name, &)/" | paste -sd+));"
  done
} >"$work/names.inc"
c++ -std=c++17 -include "$1" -I"$work" "$here/describe_abi.cpp" -o "$work/describe"
{
  "$work/describe"
  readelf -d "$2" | sed -n 's/.*(SONAME).*\[\(.*\)\]/soname \1/p'
} | sort -u >"$work/abi.txt"

lost=$(comm -23 <(sort "$here/abi.txt") "$work/abi.txt")
new=$(comm -13 <(sort "$here/abi.txt") "$work/abi.txt")
[[ -z $new ]] || printf 'Not yet recorded:\n%s\n' "$new"
expect_empty "Missing or changed" "$lost"
[[ ${3:-} != --record ]] || cp "$work/abi.txt" "$here/abi.txt"
