#!/usr/bin/env bash
# The entry point of a pack from tools/pack.sh, where it is named run.sh.
set -euo pipefail

usage() {
  cat >&2 <<'TEXT'
usage: run.sh demo [scan.bin]               the C example
       run.sh test [pytest args]            the C ABI and Python suites; paths start at the pack
       run.sh gpu [pytest options]          threads, streams, graphs, PTX, allocators, huge sizes
       run.sh sanitize TOOL [pytest args]   the C ABI suite under compute-sanitizer's memcheck,
                                            racecheck, initcheck or synccheck
       run.sh frameworks [pytest args]      the frameworks' models
       run.sh clients [ROUNDS]              the programs in C, C++ and Lua, the sparse encoder, and OpenCV
       run.sh bench [args]                  the benchmark; see --help
       run.sh sweep [args]                  the sizes between its rows; see --help
       run.sh crowding [args]               calls beside a long kernel, and from several threads
       run.sh first-call                    the time of first calls, each in a new process
       run.sh all                           each of them, even if one fails
TEXT
  exit 2
}

pack=$(cd "$(dirname "$0")" && pwd)
python=${PYTHON:-python3}
export PYTHONPATH=$pack/site:$pack${PYTHONPATH:+:$PYTHONPATH}
export INBOUNDS_LIBRARY=$pack/site/inbounds/libinbounds.so.0
export INBOUNDS_TEST_BACKEND=gpu
if [[ -d $pack/data ]]; then
  export INBOUNDS_TEST_DATA=$pack/data
fi

workers=$(($(nproc) < 12 ? $(nproc) : 12))

gpu() {
  local pytest=("$python" -m pytest -q --tb=short -o testpaths=tests/gpu) shared=0 alone=0
  "${pytest[@]}" -m "not alone" -n "$workers" --dist loadgroup "$@" || shared=$?
  "${pytest[@]}" -m alone --capture=no "$@" -n 0 || alone=$?
  # Status 5 means that no test was selected, which a filter may cause in one of the two runs.
  [[ $shared,$alone =~ ^(0,0|0,5|5,0)$ ]]
}

sanitize() {
  local tool=${1:-}
  [[ $tool =~ ^(memcheck|racecheck|initcheck|synccheck)$ ]] || usage
  shift
  # One process, since a dozen sanitized ones starve each other of the GPU. So the files whose tests
  # start other processes are left out. The suite provokes driver errors, so those do not count.
  exec compute-sanitizer --tool "$tool" --report-api-errors no --error-exitcode 1 \
    --target-processes application-only \
    "$python" -m pytest -q -o testpaths=tests/abi -m "not long" \
    --ignore=tests/abi/test_{demo,library,lifetimes,limits}.py "$@"
}

command=${1:-}
shift || usage
case $command in
  demo) exec "$pack/bin/demo" "$@" ;;
  test)
    cd "$pack"
    exec "$python" -m pytest -q "$@"
    ;;
  gpu)
    cd "$pack"
    gpu "$@"
    ;;
  sanitize)
    cd "$pack"
    sanitize "$@"
    ;;
  frameworks)
    cd "$pack"
    PYTHONPATH+=:$pack/frameworks
    # INBOUNDS_COMPAT needs an installed package, which the pack is not.
    exec "$python" -m pytest -q -o testpaths=tests/frameworks \
      --ignore=tests/frameworks/test_switching.py "$@"
    ;;
  clients)
    export LD_LIBRARY_PATH=$pack/clients/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    exec bash "$pack/clients/run.sh" gpu "${1:-200}"
    ;;
  bench) exec "$python" -m benches "$@" ;;
  sweep) exec "$python" -m benches.sweep "$@" ;;
  crowding) exec "$python" -m benches.crowding "$@" ;;
  first-call) exec "$python" -m benches.first_call ;;
  all)
    failed=()
    "$python" -m inbounds || failed+=(report)
    for step in demo clients test gpu frameworks "sanitize "{memcheck,racecheck,initcheck,synccheck} \
      bench sweep crowding first-call; do
      echo "== $step"
      # shellcheck disable=SC2086  # A step may have an argument.
      bash "$pack/run.sh" $step || failed+=("$step")
    done
    if ((${#failed[@]})); then
      echo "failed: ${failed[*]}" >&2
      exit 1
    fi
    ;;
  *) usage ;;
esac
