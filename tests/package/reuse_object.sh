#!/usr/bin/env bash
# A compiler launcher that copies a file's object from the build in OCBLAS_OBJECTS.
set -euo pipefail

# CMake's commands end in: -o OBJECT -c SOURCE.
object=${*: -3:1}
source=${*: -1}
room=${source#*/ocblas-src/}
built=$OCBLAS_OBJECTS/${room%%/*}/$object

case $room in
  # These round on the host, so they must be seen to survive the parent project's flags.
  ptxgen/sim/* | graph/number.cpp) exec "$@" ;;
esac
[[ -e $built ]] || exec "$@"
cp "$built" "$object"
# CMake reads the list of headers after each compile.
touch "$object.d"
