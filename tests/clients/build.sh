#!/usr/bin/env bash
# Installs inbounds into FOLDER/prefix, and builds the clients against that alone, into FOLDER/bin.
# FOLDER/run.sh then runs them.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(realpath "${1:?usage: build.sh FOLDER}")
prefix=$folder/prefix

# Staged, as a distribution does, and then moved to its place.
make -C "$root" -s install PREFIX="$prefix" DESTDIR="$folder/staged"
mv "$folder/staged$prefix" "$prefix"
"$root/tests/clients/old_opencv.sh"
cp -r "$root/tests/clients" "$folder/source"
cp -r "$root/examples/demo.c" "$root/examples/second_encoder" "$folder/source"
cd "$folder"
# The examples in the manual, which check their own results.
examples() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$root/docs/$2"; }
{
  printf '#include <%s.h>\n' assert inbounds stdio
  echo "int main(void) {"
  printf '{\n%s\n}\n' "$(examples c ../README.md)" "$(examples c c-api.md)"
  echo "}"
} >source/manual_abi.c
grep -q inb_box_iou source/manual_abi.c
grep -q inb_nms source/manual_abi.c
examples cpp cpp.md >source/manual_header.cpp
examples cpp operators/sparse/sparse.md >source/manual_sparse.cpp
examples cpp opencv.md >source/manual_opencv.cpp
examples lua lua.md >source/lua/manual.lua
test -s source/lua/manual.lua
mkdir bin
mv source/lua source/run.sh .

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
flags() { read -ra "$1" <<<"$(pkg-config "${@:2}")"; }
declare -a shared static warping luajit
flags shared --cflags --libs inbounds
flags static --cflags --libs --static inbounds
flags warping --cflags --libs inbounds-cudawarping
flags luajit --cflags --libs luajit

cc -O1 source/demo.c "${shared[@]}" -lm -o bin/demo
cc -O1 source/demo.c "${static[@]/#-linbounds/-l:libinbounds.a}" -o bin/demo_static
c++ -std=c++17 -Wall source/test_gpu_mat.cpp -Wl,--as-needed "${warping[@]}" -o bin/test_gpu_mat
cc -std=c99 -Wall -Werror source/manual_abi.c "${shared[@]}" -o bin/manual_abi
c++ -std=c++17 source/manual_header.cpp "${shared[@]}" -o bin/manual_header
c++ -std=c++17 source/manual_sparse.cpp "${shared[@]}" -o bin/manual_sparse
c++ -std=c++17 -O1 -Wall -Wextra -Wpedantic -Werror source/second_encoder/main.cpp "${shared[@]}" \
  -ldl -o bin/second_encoder
c++ source/manual_opencv.cpp -Wl,--as-needed "${warping[@]}" -o bin/manual_opencv
cc -Wall -Wextra -Werror -pthread lua/threads.c "${luajit[@]}" -o bin/lua_threads
cc -shared -fPIC lua/double/thc.c -o lua/double/libTHC.so

# LuaRocks builds in the checkout, and installs a tree of its own.
(cd "$root" && luarocks --lua-version 5.1 make --tree "$folder/rocks" >"$folder/rocks.log")
LUA_PATH="rocks/share/lua/5.1/?.lua;lua/?.lua" LUA_CPATH="rocks/lib/lua/5.1/?.so" \
  CUDA_VISIBLE_DEVICES='' env -u INBOUNDS_LIBRARY luajit lua/test_plain.lua

cmake -S source -B cmake -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_SKIP_RPATH=ON \
  -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$folder/bin" -DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$folder/bin" \
  -DCMAKE_RULE_MESSAGES=OFF --log-level=WARNING
cmake --build cmake -- -s
rm -r cmake rocks rocks.log source staged

for program in demo_static test_header_static; do
  if readelf -d "bin/$program" | grep libinbounds; then
    echo "$program needs the shared library" >&2
    exit 1
  fi
done
