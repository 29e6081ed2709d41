#!/usr/bin/env bash
# Packs the tests, the demo and the benchmark for a GPU machine that has no Rust and no network.
# Writes build/pack/ and build/inbounds-pack.tar.gz; run.sh inside says how to use them. The mm*
# frameworks are in build/inbounds-frameworks.tar.gz, which unpacks into the same folder.
#
#   PYTHON              an interpreter with pip, setuptools and wheel
#   NVCC                the CUDA compiler, if it is not on PATH
#   INBOUNDS_TEST_DATA  a folder of real inputs to include, if set
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}
pack=build/pack
archive=build/inbounds-pack.tar.gz
limit_mib=100
target_python=3.12
dependencies=build/pack-dependencies-$target_python

pip_install() {
  "$python" -m pip install --quiet --disable-pip-version-check --no-compile "$@"
}

install_for_target() {
  pip_install --python-version "$target_python" --implementation cp --only-binary :all: \
    --platform "manylinux2014_$(uname -m)" --no-deps --target "$@"
}

[[ -d $dependencies ]] || install_for_target "$dependencies" cffi pycparser

rm -rf "$pack" build/setuptools
mkdir -p "$pack"/{bin,include,tests}
pip_install --target "$pack/site" --no-build-isolation --no-deps .
cp -r "$dependencies"/. "$pack/site"

library=$pack/site/inbounds/libinbounds.so.0
# shellcheck disable=SC2016  # The loader expands $ORIGIN.
"${CC:-cc}" -std=gnu99 -O2 -Iinclude examples/demo.c "$library" -lm \
  -Wl,-rpath,'$ORIGIN/../site/inbounds' -o "$pack/bin/demo"
strip "$library" "$pack"/site/inbounds/_native*.so "$pack/bin/demo"

cp include/inbounds.h "$pack/include"
cp -r tests/abi tests/frameworks tests/gpu tests/python "$pack/tests"
cp -r --parents tools/generate "$pack"
for arch in 60 75 80 90; do
  "${NVCC:-nvcc}" -std=c++17 -O3 -DNDEBUG -fmad=false -Wno-deprecated-gpu-targets -Ikernels -fatbin \
    -arch="sm_$arch" tests/gpu/rig/tiled_product.cu -o "$pack/tests/gpu/rig/tiled_product_$arch.fatbin"
done
cp -r benches docs pyproject.toml README.md "$pack"
cp tools/run-packed.sh "$pack/run.sh"
if [[ -n ${INBOUNDS_TEST_DATA:-} ]]; then
  cp -rL --no-preserve=mode "$INBOUNDS_TEST_DATA" "$pack/data"
fi

# The clients, without what only built them, and with LuaJIT and the libraries that they load.
clients=$pack/clients
mkdir -p "$clients"
tests/clients/build.sh "$clients"
rm "$clients"/prefix/lib/*.a
cp "$(command -v luajit)" "$clients/bin"
strip "$clients"/bin/*
mkdir "$clients/lib"
ldd "$clients"/bin/* | awk '$3 ~ /^\// { print $3 }' | sort -u \
  | grep -vE '/lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so' | xargs cp -t "$clients/lib"
# One copy of the shared library is enough.
for installed in "$clients"/prefix/lib/libinbounds.so.*.*; do
  ln -sfr "$library" "$installed"
done
cp -r examples "$pack"

find "$pack" \( -name __pycache__ -o -name .hypothesis \) -prune -exec rm -r {} +

kib=$(du -sk --apparent-size "$pack" | cut -f1)
if ((kib >= limit_mib * 1024)); then
  echo "$pack holds $kib KiB; it must stay under $limit_mib MiB" >&2
  exit 1
fi
tar -czf "$archive" -C build pack
echo "$pack: $kib KiB; $archive: $(du -k "$archive" | cut -f1) KiB"

# With those of their dependencies that a machine with PyTorch, pandas and Numba may still lack.
mapfile -t frameworks < <(grep -h == tests/frameworks/requirements*.txt)
install_for_target "$pack/frameworks" "${frameworks[@]}" addict cachetools fire platformdirs \
  pycocotools pyquaternion shapely termcolor terminaltables yapf
tar -czf build/inbounds-frameworks.tar.gz -C build pack/frameworks
