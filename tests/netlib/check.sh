#!/usr/bin/env bash
# Runs one of Netlib's testers on ocblas, and fails unless all its routines pass.
# Usage: check.sh SHIM_FOLDER TESTER COUNT, as in check.sh build/tests/netlib 2z 17
# OCBLAS_TEST_NETLIB may name a folder that has the testers, their inputs and their libraries.
set -euo pipefail

shim=$(realpath "$1")
level=${2:0:1}
type=${2:1:1}
expected=$3
folder=$(realpath -m "${OCBLAS_TEST_NETLIB:-/usr/lib/$(uname -m)-linux-gnu/blas}")
tester=$folder/xblat$level$type

if [[ ! -x $tester ]]; then
  echo "This test needs $tester, from Debian's libblas-test"
  [[ ${CI:-} == true ]] || exit 77
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  cat ./*.out served
  echo "FAILED: $1"
  exit 1
}

# The simulator takes megabytes for each launch. If glibc gave them back each time, page faults would
# take longer than all the rest.
export GLIBC_TUNABLES=glibc.malloc.trim_threshold=1000000000:glibc.malloc.mmap_threshold=33554432

input=/dev/null
((level == 1)) || input=$folder/${type}blat$level.in
LD_LIBRARY_PATH=$shim:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder \
  "$tester" <"$input" >console.out 2>served || fail "the tester ended with status $?"

# A tester ends with status 0 whatever it finds.
! grep -qE 'FAIL|FATAL|SUSPECT|\*\*\*' ./*.out || fail "the tester found a fault"
if ((level == 1)); then
  awk '/Test of subprogram/ { name = $NF } /- PASS -/ { print name }' console.out >passed
else
  awk '/PASSED THE TESTS OF ERROR-EXITS/ { refuses[$1] = 1 }
       /PASSED THE COMPUTATIONAL TESTS/ && refuses[$1] { print $1 }' ./*.out >passed
fi

count=0
while read -r name; do
  grep -qi "^ocblas served $name " served || fail "ocblas did not serve $name"
  count=$((count + 1))
done < <(sort -u passed)
((count == expected)) || fail "$count routines passed, and $expected must"
grep "^ocblas served" served
echo "$count of $expected routines passed"
