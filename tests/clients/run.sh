#!/usr/bin/env bash
# Runs the clients that build.sh left beside this script.
#   run.sh cpu           without a GPU
#   run.sh gpu [ROUNDS]  on GPUs; ROUNDS is the length of the Lua loops
#   run.sh sim [ROUNDS]  likewise on simulated ones, which get only a small scan
set -euo pipefail
data=${INBOUNDS_TEST_DATA:+$(realpath "$INBOUNDS_TEST_DATA")}
cd "$(dirname "$0")"
backend=${1:?usage: run.sh cpu|gpu|sim [ROUNDS]}
rounds=${2:-2}
unset INBOUNDS_LIBRARY
export PATH=$PWD/bin:$PATH
export LUA_PATH="$PWD/prefix/share/lua/5.1/?.lua;lua/?.lua" LUA_CPATH="lua/double/?.so"

# Prints a program's last line, and requires its output to match a pattern.
expect() {
  local output
  output=$("${@:2}")
  echo "${*:2}: ${output##*$'\n'}"
  grep -q "$1" <<<"$output"
}

# Only the programs in C and C++ need to be told where the library is.
linked() { LD_LIBRARY_PATH=$PWD/prefix/lib:$PWD/bin${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@"; }
with_doubles() { LUA_PATH="$LUA_PATH;lua/double/?.lua" "$@"; }

if [[ $backend == cpu ]]; then
  export CUDA_VISIBLE_DEVICES=
  where="on the CPU" gpus="with 0 GPUs" encoded="on the CPU"
  expect "without a GPU" linked test_gpu_mat
else
  where="on GPU" gpus="with [1-9] GPUs" encoded="as one graph"
  expect passed linked test_gpu_mat
  expect passed linked test_cudawarping
  linked manual_opencv
  linked test_two_binaries
  expect passed with_doubles luajit lua/test_cutorch.lua "$rounds"
  expect "20 of 20" with_doubles lua_threads "$rounds"
  LUA_PATH="$LUA_PATH;lua/beside/?.lua;lua/beside/?/init.lua" \
    expect passed with_doubles luajit lua/test_beside_torch_opencv.lua
fi

# The encoder compares a GPU's results with the CPU's itself.
expect "$encoded" linked second_encoder --small
if [[ $backend != sim ]]; then
  if [[ -n $data ]]; then
    scan=("$data/kitti_000008.bin") cells="17238 points -> 13092 -> 20309 -> "
  else
    scan=() cells="28800 points -> "
  fi
  report=$(linked second_encoder "${scan[@]}")
  echo "$report"
  grep -q "$cells" <<<"$report"
  [[ $backend == cpu ]] || expect "call by call" linked second_encoder --no-graph "${scan[@]}"
fi

expect "$where" linked demo
expect "$where" demo_static
expect "$gpus" linked test_header
expect "$gpus" test_header_static
expect "$gpus" luajit lua/test_plain.lua
expect passed with_doubles luajit lua/test_torch7.lua
linked manual_abi
linked manual_header
linked manual_sparse
luajit lua/manual.lua
