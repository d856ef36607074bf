# shellcheck shell=bash
# Shared by the package tests: a folder outside the checkout, with a copy of a user's project.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$here/consumer" "$work"
export OCBLAS_DEVICE=sim LC_ALL=C

fail() {
  echo "$1" >&2
  exit 1
}

expect_empty() {
  [[ -z $2 ]] || fail "$1:"$'\n'"$2"
}

needed_libraries() {
  readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

# Builds and runs the user's project in $work/build. Arguments go to CMake.
run_consumer() {
  cmake -S "$work/consumer" -B "$work/build" --log-level=WARNING "$@"
  cmake --build "$work/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  ctest --test-dir "$work/build" --output-on-failure --no-tests=error
}
