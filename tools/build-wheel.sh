#!/usr/bin/env bash
# Writes one wheel to dist/, for Python 3.8 or later on x86-64 Linux with glibc 2.17 or later,
# and the source distribution.
# Needs cargo and micromamba, which installs the other tools under build/wheel.
set -euo pipefail
cd "$(dirname "$0")/.."

platform=manylinux2014_x86_64
tools=$PWD/build/wheel/tools
python=$PWD/build/wheel/python
stage=build/wheel/stage

create() {
  micromamba create --yes --channel conda-forge --override-channels --prefix "$@"
}

[[ -x $tools/bin/auditwheel ]] ||
  create "$tools" gcc_linux-64=14 sysroot_linux-64=2.17 python=3.12 auditwheel patchelf wheel \
    python-build setuptools
# The oldest Python, because the macros in later headers may assume a later interpreter.
[[ -x $python/bin/pip ]] || create "$python" python=3.8 pip setuptools wheel

export PATH=$tools/bin:$PATH
export CC=x86_64-conda-linux-gnu-gcc
export LDSHARED="$CC -shared"
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=$CC
export CARGO_TARGET_DIR=build/wheel/target
# These could tie the wheel to one GPU or CPU.
unset INBOUNDS_ARCHS RUSTFLAGS CFLAGS CPPFLAGS LDFLAGS

rm -rf "$stage" build/setuptools
"$python/bin/pip" wheel --quiet --no-build-isolation --no-deps --wheel-dir "$stage/built" .

# This compiler adds its own lib folder to the rpath of whatever it links.
wheel unpack --dest "$stage/unpacked" "$stage"/built/*.whl
patchelf --remove-rpath "$stage"/unpacked/*/inbounds/*.so*
# shellcheck disable=SC2016  # The loader expands $ORIGIN.
patchelf --set-rpath '$ORIGIN' "$stage"/unpacked/*/inbounds/_native*.so
wheel pack --dest-dir "$stage" "$stage"/unpacked/*

# Fails if a binary needs more than the platform has.
auditwheel repair --plat "$platform" --only-plat --wheel-dir dist "$stage"/*.whl

python -m build --sdist --no-isolation --outdir dist . > "$stage/sdist.log"
