#!/usr/bin/env bash
# The entry point of a pack from tools/pack.sh, where it is named run.sh.
set -euo pipefail

usage() {
  cat >&2 <<'TEXT'
usage: run.sh demo [scan.bin]          the C example
       run.sh test [pytest args]       the C ABI and Python suites; paths are relative to the pack
       run.sh memcheck [pytest args]   the C ABI suite under compute-sanitizer
       run.sh bench [args]             the benchmark; see --help
       run.sh all                      each of them, even if one fails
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

command=${1:-}
shift || usage
case $command in
  demo) exec "$pack/bin/demo" "$@" ;;
  test)
    cd "$pack"
    exec "$python" -m pytest -q "$@"
    ;;
  memcheck)
    cd "$pack"
    # The suite provokes driver errors on purpose; only bad accesses should count.
    exec compute-sanitizer --tool memcheck --error-exitcode 1 --report-api-errors no \
      "$python" -m pytest -q -o testpaths=tests/abi -m "not long" "$@"
    ;;
  bench) exec "$python" -m benches "$@" ;;
  all)
    failed=()
    "$python" -m inbounds || failed+=(report)
    for step in demo test memcheck bench; do
      echo "== $step"
      bash "$pack/run.sh" "$step" || failed+=("$step")
    done
    if ((${#failed[@]})); then
      echo "failed: ${failed[*]}" >&2
      exit 1
    fi
    ;;
  *) usage ;;
esac
