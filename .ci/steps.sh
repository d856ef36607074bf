# shellcheck shell=bash
# This is shared by .ci/run and .ci/quick, after scripts/common.sh.

# ccache keys each object by the contents of its source, headers and flags.
export CCACHE_DEPEND=1 CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
# With huge pages for their heaps, compilers take about a tenth less time.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
strict=(-DOCBLAS_WERROR=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
# shellcheck disable=SC2034 # Both scripts use it.
with_clang=("${strict[@]}" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1 -DOCBLAS_USE_TOOLKIT=OFF)

step() { printf '\n== %s (%d s in)\n' "$1" "$SECONDS"; }
tracked() { git ls-files --cached --others --exclude-standard -- "$@"; }

need_linters() {
  need git:git ccache:ccache clang:clang++ clang-format:clang-format shellcheck:shellcheck
  need_python
  [[ -x build-ci/python/bin/pip ]] || "$PYTHON" -m venv build-ci/python
  build-ci/python/bin/pip install --quiet ruff==0.6.9 mypy==1.11.2 numpy==2.4.6
}

lint() {
  tracked '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' | xargs clang-format --dry-run --Werror
  tracked .ci/run .ci/quick 'scripts/*' '*.sh' | xargs shellcheck
  tracked '*.py' '*.pyi' | xargs build-ci/python/bin/ruff check
  tracked '*.py' '*.pyi' | xargs build-ci/python/bin/ruff format --check
}

# The package's functions are generated from the library, which is the argument.
check_types() {
  local package=build-ci/typed/ocblas
  rm -rf $package
  mkdir -p $package
  cp python/ocblas/*.{py,pyi} $package
  python3 python/generate_functions.py "$1" $package/_functions.py
  tracked '*.py' ':!python/ocblas' ':!tests/python' ':!*_test.py' | xargs build-ci/python/bin/mypy $package
}

# Runs two functions at once, so that one's serial steps leave no core idle. The second one's output
# follows the first one's.
side_by_side() {
  local log=build-ci/$2.log first second status=0
  "$1" &
  first=$!
  "$2" >"$log" 2>&1 &
  second=$!
  wait "$first" || status=1
  wait "$second" || status=1
  cat "$log"
  return $status
}
