# shellcheck shell=bash
# Shared by the scripts beside it: installs what is missing, and builds.

caller=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
build_dir=${OCBLAS_BUILD_DIR:-build}
PYTHON=${PYTHON:-python3}
[[ ! -d /usr/local/cuda/bin ]] || PATH=$PATH:/usr/local/cuda/bin

# Each argument is PACKAGE:PROOF, where the proof is a command or, with a slash, a header.
need() {
  local entry proof missing=() as_root=()
  for entry in "$@"; do
    proof=${entry#*:}
    if [[ $proof == */* ]]; then
      [[ -e /usr/include/$proof || -e /usr/local/include/$proof ]] && continue
    else
      command -v "$proof" >/dev/null && continue
    fi
    missing+=("${entry%%:*}")
  done
  ((${#missing[@]} > 0)) || return 0

  if ! command -v apt-get >/dev/null; then
    echo "Please install your system's equivalents of: ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing missing packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

need_build_tools() {
  need g++:g++ cmake:cmake make:make ninja-build:ninja pkg-config:pkg-config \
    libfmt-dev:fmt/format.h libspdlog-dev:spdlog/spdlog.h nlohmann-json3-dev:nlohmann/json.hpp \
    libcli11-dev:CLI/CLI.hpp libgtest-dev:gtest/gtest.h libgmock-dev:gmock/gmock.h
}

# Installs what building a module for $PYTHON needs.
need_python() {
  local python=$PYTHON
  command -v "$python" >/dev/null || need "python3:$python"
  "$python" -c 'import ensurepip' 2>/dev/null || need python3-venv:python3/venv
  [[ -e $("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ||
    need python3-dev:python3/Python.h
}

# Arguments go to CMake. A folder that is already configured keeps its generator.
configure() {
  need_build_tools
  CMAKE_GENERATOR=Ninja cmake -S . -B "$build_dir" -DBUILD_TESTING=ON --log-level=WARNING "$@"
}

build() {
  cmake --build "$build_dir" --parallel "$(nproc)" --target "$@"
}

# Builds a program that takes PyTorch as a peer, and runs it from the caller's folder.
run_module() {
  local runner=$PWD/tests/peers/with_pytorch.py module
  need python3:python3
  configure -DCMAKE_BUILD_TYPE=Release
  build "$1"
  module=$(realpath "$build_dir/lib$1.so")
  cd "$caller" || exit
  python3 "$runner" "$module" "${@:2}"
}
