#!/usr/bin/env bash
# A compiler launcher that copies a file's object from the build in OCBLAS_OBJECTS. It compiles the
# sources that match the regular expression OCBLAS_RECOMPILE.
set -euo pipefail

# Make runs each command in its target's folder, and CMake's commands end in: -o OBJECT -c SOURCE.
object=${*: -3:1}
source=${*: -1}
built=$OCBLAS_OBJECTS/${PWD#*/ocblas-build/}/$object

[[ -e $built && ! $source =~ ${OCBLAS_RECOMPILE:-^$} ]] || exec "$@"
cp "$built" "$object"
# CMake reads the list of headers after each compile.
touch "$object.d"
