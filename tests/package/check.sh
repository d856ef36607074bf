#!/usr/bin/env bash
# Installs or unpacks a build in a temporary folder, and uses it there as a user would.
# Usage: check.sh install|tgz|deb CMAKE BUILD_DIR
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

PATH=$(dirname "$2"):$PATH
build=$3
prefix=$work/root/usr
mkdir "$work/root"

pack() {
  (umask 077 && cpack -G "$1" --config "$build/CPackConfig.cmake" -B "$work/packed")
}

case $1 in
  install)
    cmake --install "$build" --prefix "$prefix"
    ;;
  tgz)
    pack TGZ
    tar -xpzf "$work"/packed/ocblas-*.tar.gz -C "$work/root"
    mv "$work"/root/ocblas-* "$prefix"
    ;;
  deb)
    hash dpkg-shlibdeps file || exit 77
    pack DEB
    deb=$(echo "$work"/packed/ocblas_*.deb)
    dpkg-deb --extract "$deb" "$work/root"
    depends=$(dpkg-deb --field "$deb" Depends)
    [[ $(dpkg-deb --info "$deb" shlibs | cut -d' ' -f1) == libocblas ]] ||
      fail "it must offer libocblas alone to other packages"
    [[ $depends == *libc6*libstdc++6* ]] || fail "Depends lacks a runtime: $depends"
    expect_empty "Depends has more than the runtimes" \
      "$(tr , '\n' <<<"$depends" | grep -vE '^ ?(libc6|libgcc-s1|libstdc\+\+6) ')"
    ;;
  *) fail "Usage: check.sh install|tgz|deb CMAKE BUILD_DIR" ;;
esac
# No file may depend on where it was made.
rm -rf "$work/packed"
lib=$(dirname "$(find "$prefix" -name libocblas.a)")

[[ $1 == install ]] || expect_empty "not readable by all" "$(find "$prefix" -mindepth 1 ! -perm -o+r)"
"$prefix/bin/ocblas-dump" --version
cc "$here/../drop_in/probe.c" -o "$work/probe" -ldl
[[ $(PROBE_STARTS_CUBLAS=1 "$prefix/bin/ocblas-run" "$work/probe" libcublas.so.12 && echo ok) == *120900*ok ]] ||
  fail "ocblas-run does not give a program the drop-in"
expect_empty "the drop-in is on the search path" "$(find "$lib" -maxdepth 1 -name 'libcublas*')"
bytes=$(for file in "$lib"/ocblas/cublas/* "$lib/libocblas.so"; do
  strip -o "$work/stripped" "$file" && cat "$work/stripped"
done | wc -c)
echo "The drop-in and libocblas have $bytes bytes"
((bytes <= 8000000)) || fail "they are larger than 8 MB"
cmp "$here/../../NOTICES.md" "$prefix/share/doc/ocblas/NOTICES.md"

declared=$(grep -oP '^OCBLAS_API .*?\Kocblas_\w+(?=\()' "$prefix/include/ocblas/ocblas.h" | sort)
for exports in "$(nm -D --defined-only "$lib/libocblas.so")" "$(nm -g --defined-only "$lib/libocblas.a")"; do
  expect_empty "declared or exported, but not both" \
    "$(comm -3 <(echo "$declared") <(awk 'NF == 3 { print $3 }' <<<"$exports" | sort))"
done

run_consumer -DCMAKE_PREFIX_PATH="$prefix"
grep -q "^ocblas_DIR:PATH=$prefix/" "$work/build/CMakeCache.txt" || fail "CMake found another ocblas"
[[ $1 != install ]] || run_consumer -DWITH_CXX=ON

export PKG_CONFIG_PATH=$lib/pkgconfig
compile=(cc -std=c99 -Wall -Wextra -Wpedantic -Werror)
read -ra flags <<<"$(pkg-config --cflags --libs ocblas)"
for source in "$work/consumer/main.c" "$here/../../examples/relu.c"; do
  "${compile[@]}" "$source" "${flags[@]}" -o "$work/shared"
  LD_LIBRARY_PATH=$lib "$work/shared"
done

read -ra flags <<<"$(pkg-config --static --cflags --libs ocblas)"
"${compile[@]}" "$work/consumer/main.c" -l:libocblas.a -Wl,--as-needed "${flags[@]}" -o "$work/static"
expect_empty "the static program needs" "$(needed_libraries "$work/static" | grep ocblas)"
"$work/static"
