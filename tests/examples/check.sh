#!/usr/bin/env bash
# Installs a build into a temporary prefix, and runs a program of examples/ against it.
# Usage: check.sh CMAKE BUILD_DIR compiled|python
set -euo pipefail

cmake=$1
examples=$(cd "$(dirname "$0")/../../examples" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OCBLAS_DEVICE=sim
"$cmake" --install "$2" --prefix "$work/prefix" >/dev/null

if [[ $3 == compiled ]]; then
  "$cmake" -S "$examples" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix"
  "$cmake" --build "$work/build" --target mlp poisson
  for tokens in 1 16 40; do
    "$work/build/mlp" $tokens 64 224 | tee /dev/stderr | grep 'in 3 launches' >/dev/null
  done
  "$work/build/poisson" 24
  exit
fi

for python in python3 /usr/bin/python3; do
  if "$python" -c 'import importlib.util as u; exit(u.find_spec("torch") is None)'; then
    library=$(find "$work/prefix" -name libocblas.so.0)
    LD_LIBRARY_PATH=${library%/*} "$python" "$examples/adamw.py" 1001
    exit
  fi
done
echo "PyTorch is not installed"
[[ ${CI:-} != true ]] || exit 1
exit 77
