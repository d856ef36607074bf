#!/usr/bin/env bash
# Runs a Python file in the first Python that has NumPy. Without one the test skips, or fails in CI.
set -euo pipefail

for python in python3 /usr/bin/python3; do
  if "$python" -c 'import sys, numpy; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
    exec "$python" "$@"
  fi
done
echo "This test needs Python 3.10 or later with NumPy, such as Debian's python3-numpy"
[[ ${CI:-} == true ]] || exit 77
exit 1
