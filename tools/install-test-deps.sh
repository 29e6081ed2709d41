#!/usr/bin/env bash
# Installs what the tests and linters need: Debian packages, Rust components, and build/venv.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(cmake g++ libboost-context-dev libgl1 libglib2.0-0 libluajit-5.1-dev libopencv-dev lua-check luajit luarocks
  pkg-config python3-dev python3-venv)
python=python3

if command -v dpkg-query >/dev/null; then
  missing=()
  for package in "${packages[@]}"; do
    status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
    [[ $status == installed ]] || missing+=("$package")
  done
  if ((${#missing[@]})); then
    apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
  fi
  # Debian's is optimised with a profile, unlike one from pyenv, and runs the tests faster.
  if /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    python=/usr/bin/python3
  fi
else
  echo "This is not Debian: the tests need your system's equivalents of ${packages[*]}" >&2
fi

cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
cargo clippy --version >/dev/null 2>&1 || rustup component add clippy

# Cleared, in case another interpreter made it.
"$python" -m venv --clear build/venv
build/venv/bin/python -m pip install --quiet --requirement tests/requirements.txt
