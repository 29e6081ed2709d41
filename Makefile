# make                        the library, in target/release
# make install [PREFIX=dir]   the libraries, headers, Lua modules and OpenCV module
# make wheel                  a manylinux2014 wheel and the source distribution, in dist; needs micromamba
# make demo [SCAN=file]       runs an operator of each kind; needs only Rust and a C compiler
# make encoder [SCAN=file]    runs SECOND's sparse encoder as one graph; needs Rust and C++17
# make test                   the lints and the tests of the library, with no GPU; installs what it lacks
# make test-cold-starts       driver faults in first calls, which take minutes more
# make test-torch TORCH_PYTHON=python   the PyTorch tests; installs the package into that Python
# make test-frameworks TORCH_PYTHON=python   those, and the models of mmdetection and torchvision
# make lint, make format
# make fuzz                   ten minutes of fuzzing; needs `cargo install cargo-fuzz`
# make generate               what the declarations give, the header, and with nvcc the images
# make pack                   tests and benchmarks for a GPU machine without Rust

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
RELEASE := $(TARGET)/release
LIBRARY := $(RELEASE)/libinbounds.so
DEMO := build/demo
ENCODER := build/second_encoder
VENV := build/venv
TOOLS := $(VENV)/installed
PYTEST := $(VENV)/bin/python -m pytest -q
# Each worker has a core, so NumPy's own threads would only spin.
WORKERS := auto
ABI_TESTS = OMP_NUM_THREADS=1 INBOUNDS_LIBRARY=$(LIBRARY) $(PYTEST) --numprocesses $(WORKERS) \
  --dist worksteal tests/abi
CFLAGS ?= -O2
# The tests start many interpreters, each of which would compile the harness again.
unexport PYTHONDONTWRITEBYTECODE

find_sources = $(shell find benches bindings examples include kernels tests -type f \
  | grep -E '\.($(1))$$')
C_SOURCES = $(call find_sources,c|h|cpp|hpp|cu|cuh)
LUA_SOURCES = $(call find_sources,lua)

.PHONY: library demo encoder simulator test test-rust test-demo test-clients test-cpu \
  test-sim test-cold-starts test-python test-torch test-frameworks lint format fuzz generate \
  pack wheel clean

library:
	cargo build --release --locked
	ln -sf libinbounds.so $(LIBRARY).0

include packaging/install.mk
include tests/sim/sim.mk

simulator: $(TOOLS)
	$(MAKE) -j$(shell nproc) $(SIM_LIBRARY)

$(TOOLS): tools/install-test-deps.sh tests/requirements.txt
	tools/install-test-deps.sh
	touch $@

$(DEMO): examples/demo.c include/inbounds.h | library
	@mkdir -p $(@D)
	$(CC) -std=c99 -pedantic -Wall -Wextra $(CFLAGS) -Iinclude $< -o $@ \
	  -L$(RELEASE) -Wl,-rpath,$(RELEASE) -linbounds -lm

demo: $(DEMO)
	@$(DEMO) $(if $(SCAN),"$(SCAN)")

$(ENCODER): $(wildcard examples/second_encoder/*) $(HEADERS) | library
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -Wall -Wextra $(CXXFLAGS) -Iinclude examples/second_encoder/main.cpp -o $@ \
	  -L$(RELEASE) -Wl,-rpath,$(RELEASE) -linbounds -ldl

encoder: $(ENCODER)
	@$(ENCODER) $(if $(SCAN),"$(SCAN)")

# Many steps use one core, so two run at a time. The longest come early, to leave no core idle.
ifneq ($(filter test,$(MAKECMDGOALS)),)
MAKEFLAGS += --jobs=2 --output-sync=target
# The simulated suite, which runs beside it, already has a worker on every core.
test-cpu: WORKERS := 0
endif
test: library simulator lint test-sim test-rust test-cpu test-clients test-python test-demo

# Nobody debugs these builds, so they go without what would slow them down.
lint test-rust: export CARGO_INCREMENTAL := 0
lint test-rust: export CARGO_PROFILE_DEV_DEBUG := false

test-rust:
	cargo test --locked

# The two runs must print the same results, apart from their times.
test-demo: $(DEMO) simulator
	CUDA_VISIBLE_DEVICES= $(DEMO) > build/demo-cpu.txt
	$(SIM_ENV) $(DEMO) > build/demo-sim.txt
	grep 'on the CPU' build/demo-cpu.txt
	grep 'on GPU' build/demo-sim.txt
	sed -i '1d; s/ *[0-9.]* ms//' build/demo-cpu.txt build/demo-sim.txt
	diff build/demo-cpu.txt build/demo-sim.txt

# Programs in C, C++ and Lua, built and run outside the checkout against an installed copy.
test-clients: library simulator
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT \
	  && MAKEFLAGS= tests/clients/build.sh "$$folder" \
	  && "$$folder/run.sh" cpu && $(SIM_ENV) "$$folder/run.sh" sim

test-cpu: library $(TOOLS)
	INBOUNDS_TEST_BACKEND=cpu $(ABI_TESTS)

# Capturing at the level of Python lets a sanitizer's report out when it aborts the process.
test-sim: library simulator
	$(SIM_ENV) $(PYTEST) --capture=sys tests/sim
	$(SIM_ENV) INBOUNDS_TEST_BACKEND=sim $(ABI_TESTS) --capture=sys -m "not cold_start"

test-cold-starts: library simulator
	$(SIM_ENV) INBOUNDS_TEST_BACKEND=sim $(ABI_TESTS) --capture=sys -m cold_start

test-python: simulator
	$(VENV)/bin/python -m pip install --quiet .
	$(PYTEST) tests/python/test_numpy*.py tests/python/test_dlpack.py
	$(SIM_ENV) PYTHONPATH=tests/python/double $(PYTEST) --capture=sys tests/python/test_cupy*.py

test-torch:
	$(if $(TORCH_PYTHON),,$(error set TORCH_PYTHON to a Python that has torch and torchvision))
	$(TORCH_PYTHON) -m pip install --quiet . ninja opencv-python-headless pytest scikit-image scipy
	PATH="$$($(TORCH_PYTHON) -c 'import sys; print(sys.prefix)')/bin:$$PATH" \
	  $(TORCH_PYTHON) -m pytest -q tests/python/test_torch*.py

test-frameworks: test-torch
	$(TORCH_PYTHON) -m pip install --quiet --requirement tests/frameworks/requirements.txt
	$(TORCH_PYTHON) -m pip install --quiet --no-deps \
	  --requirement tests/frameworks/requirements-alone.txt
	$(TORCH_PYTHON) -m pip install --quiet --no-deps --upgrade --target build/spconv \
	  --requirement tests/frameworks/spconv-wheel.txt
	INBOUNDS_TEST_SPCONV=$(abspath build/spconv) $(TORCH_PYTHON) -m pytest -q tests/frameworks

lint: $(TOOLS)
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir $(TARGET) \
	  --no-default-features -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/mypy --explicit-package-bases tools/generate src/ops
	$(VENV)/bin/python -m tools.generate --check
	$(VENV)/bin/clang-format --dry-run -Werror $(C_SOURCES)
	luacheck --quiet $(LUA_SOURCES) *.rockspec

format: $(TOOLS)
	cargo fmt
	cargo fmt --manifest-path fuzz/Cargo.toml
	$(VENV)/bin/ruff check --select I --fix
	$(VENV)/bin/ruff format
	$(VENV)/bin/clang-format -i $(C_SOURCES)

# RUSTC_BOOTSTRAP lets stable Rust use AddressSanitizer.
fuzz:
	RUSTC_BOOTSTRAP=1 cargo fuzz run c_abi -- -max_total_time=600 -timeout=10 -max_len=512 \
	  -len_control=0

generate: $(TOOLS)
	$(VENV)/bin/python -m tools.generate
	INBOUNDS_UPDATE=1 CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL=3 cargo test --test generated

pack: $(TOOLS)
	PYTHON=$(VENV)/bin/python tools/pack.sh

wheel:
	tools/build-wheel.sh

clean:
	cargo clean
	rm -rf build dist bindings/python/*.egg-info .mypy_cache .pytest_cache .ruff_cache
