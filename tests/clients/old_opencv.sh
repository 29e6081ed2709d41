#!/usr/bin/env bash
# Runs `make install` beside imitations of old OpenCVs, which are made from this machine's headers.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

# Takes a version, the name of a prefix, and further arguments for make.
install_beside() {
  printf 'libdir=%s\nName: OpenCV\nDescription: An imitation\nVersion: %s\nCflags: -I%s\n' \
    "$folder" "$1" "$folder/include" >"$folder/imitation.pc"
  PKG_CONFIG_PATH=$folder make -C "$root" -s install OPENCV=imitation PREFIX="$folder/$2" \
    OPENCV_BUILD="$folder/objects" CXXFLAGS=-Werror "${@:3}" >"$folder/$2.log"
  test -f "$folder/$2/lib/libinbounds.so"
}

# The rest of the library is installed, with the reason why the module is not.
expect_no_module() {
  grep -q "module was left out. $2" "$folder/$1.log"
  test ! -e "$folder/$1/lib/libinbounds_cudawarping.a"
  test ! -e "$folder/$1/lib/pkgconfig/inbounds-cudawarping.pc"
}

install_beside 3.2.0 too_old
expect_no_module too_old "It needs OpenCV 4.2 or later, and imitation is 3.2.0"
install_beside 4.2.0 no_compiler CXX=false
expect_no_module no_compiler "It needs a C++17 compiler"

# 4.2 has neither `Stream::cudaPtr` nor the constructor of a stream with flags.
if pkg-config --exists opencv4; then
  cp -r "$(pkg-config --variable=includedir opencv4)" "$folder/include"
  core=$folder/include/opencv2/core
  sed -i -E 's/(#define CV_VERSION_MINOR) .*/\1 2/' "$core/version.hpp"
  sed -i -E '/^class .* Stream$/,/^};/{/cudaPtr\(\) const;|size_t cudaFlags\);/d}' "$core/cuda.hpp"
  install_beside 4.2.0 oldest
  test -f "$folder/oldest/lib/libinbounds_cudawarping.a"
fi
