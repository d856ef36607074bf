#!/usr/bin/env bash
# Installs a build into a temporary prefix, and runs the programs of examples/ against it.
# Usage: check.sh CMAKE BUILD_DIR
set -euo pipefail

cmake=$1
examples=$(cd "$(dirname "$0")/../../examples" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OCBLAS_DEVICE=sim
"$cmake" --install "$2" --prefix "$work/prefix" >/dev/null

"$cmake" -S "$examples" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix"
"$cmake" --build "$work/build" --target mlp poisson
for tokens in 1 16 40; do
  "$work/build/mlp" $tokens 64 224 | tee /dev/stderr | grep 'in 3 launches' >/dev/null
done
"$work/build/poisson" 24
