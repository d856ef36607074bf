#!/usr/bin/env bash
# Fails unless the drop-in exports every function that NVIDIA's headers declare, with their types.
# Usage: declarations.sh COMPILER HEADERS_FOLDER DROP_IN_FOLDER
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/../package/common.sh"
root=$here/../..

# C++ overloads of a few functions would hide their types, so the copies rename those.
cp "$2"/cublas*.h "$work"
sed -Ei 's/^static inline cublasStatus_t cublas(Gemm|[GS]etEmulation)\w+/&_overload/' "$work/cublas_api.h"

declared() {
  (cd "$work" && cat "$@") | tr '\n' ' ' | grep -oP '\bcublas\w+(?=\([^(){}]*\);)' |
    grep -vx cublasMigrateComputeType | sort -u
}
exported() { nm -D --defined-only "$1" | awk '$2 == "T" { print $3 }' | sort; }

declared cublas.h cublas_api.h cublasXt.h >"$work/cublas"
declared cublasLt.h >"$work/cublasLt"
(($(wc -l <"$work/cublas") > 700 && $(wc -l <"$work/cublasLt") > 40)) || fail "too few were found"

for major in 12 13; do
  for name in cublas cublasLt; do
    file=lib$name.so.$major
    expect_empty "$file lacks" "$(comm -23 <(sed "s/\$/@@$file/" "$work/$name" | sort) <(exported "$3/$file"))"
    expect_empty "$file has more than cuBLAS's names" "$(exported "$3/$file" | grep -v ^cublas)"
  done
done

# All the sources are parsed as one file beside the headers, and nothing is compiled.
{
  printf '#include "%s"\n' "$root"/cublas/{blas,lt}/*.cpp "$root/tests/drop_in/same_types.hpp"
  sed '/^cublasXt/d; s/.*/SAME_TYPES(&)/' "$work"/cublas{,Lt}
} >"$work/all.cpp"
"$1" -std=c++20 -fsyntax-only -w -DOCBLAS_CUBLAS_EXPORT= -I"$root" -I"$root/include" \
  -isystem "$work" -isystem "$2" "$work/all.cpp"
