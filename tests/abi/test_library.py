"""The library as a whole: its header, exports, report, and life without a driver."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.backends import on_devices
from harness.library import HEADER, LIBRARY, check, declarations, ffi, last_error, lib, report
from harness.operators import OPERATORS
from harness.process import run_python

# These need a compiler and binutils, which a GPU machine may lack.
on_the_build_machine = pytest.mark.backends("cpu")


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@on_the_build_machine
def test_the_exports_are_the_functions_of_the_header():
    exported = output_of("nm", "-D", "--defined-only", "--just-symbols", LIBRARY).split()
    assert set(exported) == set(re.findall(r"\b(inb_\w+)\(", declarations()))


@on_the_build_machine
def test_the_soname_is_fixed_and_no_cuda_library_is_linked():
    dynamic = output_of("readelf", "--dynamic", LIBRARY)
    assert re.search(r"SONAME.*\[libinbounds\.so\.0\]", dynamic)
    assert not re.search(r"NEEDED.*\[lib(cu|nv)", dynamic)


@on_the_build_machine
@pytest.mark.parametrize(
    ("compiler", "standard", "suffix"), [("cc", "c99", "c"), ("c++", "c++11", "cpp")]
)
def test_the_header_compiles_and_links(tmp_path, compiler, standard, suffix):
    source = tmp_path / f"main.{suffix}"
    include = f'#include "{HEADER}"\n'
    source.write_text(2 * include + "int main(void) { return inb_trim(); }\n")
    flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    assert output_of(compiler, *flags, source, LIBRARY, "-o", tmp_path / "main") == ""


def test_every_operator_has_joined_the_harness():
    declared = re.findall(r"inb_(\w+)\([^)]*inb_call \*", declarations())
    assert set(declared) == {operator.name for operator in OPERATORS}


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("sources", ["include/**/*.hpp", "bindings/lua/inbounds/[!d]*.lua"])
def test_each_binding_covers_every_operator(sources):
    text = "".join(path.read_text() for path in Path(__file__).parents[2].glob(sources))
    for operator in OPERATORS:
        assert re.search(rf'(\binb_|"){operator.name}\b', text), operator.name


def test_the_report_starts_with_the_version():
    version = ffi.string(lib.inb_version()).decode()
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert report().startswith(f"inbounds {version} ")


def test_the_report_is_cut_to_its_buffer():
    text, needed = ffi.new("char[]", b"x" * 15), ffi.new("size_t *")
    check(lib.inb_report(text, 9, needed))
    assert ffi.buffer(text)[:] == b"inbounds\0xxxxxx\0"
    assert needed[0] == len(report().encode()) + 1


@on_devices
def test_the_report_names_the_driver_and_the_code_of_each_device():
    count = ffi.new("int32_t *")
    check(lib.inb_device_count(count))
    text = report()
    assert re.search(r"driver: .*CUDA \d+\.\d+", text)
    described = re.findall(r"device (\d+): .*compute capability.* runs (?:sm|compute)_\d+", text)
    assert described == [str(device) for device in range(count[0])]


def test_each_thread_has_its_own_message():
    def fail_elsewhere():
        before = last_error()
        lib.inb_device_count(ffi.NULL)
        return before, last_error()

    lib.inb_report(ffi.NULL, 1, ffi.NULL)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(fail_elsewhere).result() == ("", "out_count is null; it is required")
    assert last_error() == "out_text is null; it is required"


@pytest.mark.backends("cpu")
def test_without_a_driver_the_cpu_works_and_the_report_says_why(tmp_path):
    # An empty file hides any real driver from the loader.
    (tmp_path / "libcuda.so.1").touch()
    code = """
count = ffi.new("int32_t *", 7)
assert_refused(lib.inb_device_count(count), "NO_GPU", "libcuda.so.1")
assert count[0] == 0
assert_refused(lib.inb_allocate(0, 16, ffi.new("void **")), "NO_GPU", "libcuda.so.1")
run_every_operator_on_the_cpu()
print(report())
"""
    outcome = run_python(code, LD_LIBRARY_PATH=str(tmp_path))
    assert (outcome.returncode, outcome.stderr) == (0, "")
    assert re.search(r"no GPU: no NVIDIA driver.*libcuda\.so\.1", outcome.stdout)


@on_the_build_machine
def test_host_calls_never_load_the_driver(tmp_path):
    source = tmp_path / "driver.c"
    source.write_text(
        "#include <unistd.h>\n__attribute__((constructor)) void loaded(void) { _exit(42); }"
    )
    output_of("cc", "-shared", "-fPIC", source, "-o", tmp_path / "libcuda.so.1")
    code = """
run_every_operator_on_the_cpu()
check(lib.inb_trim())
print("not loaded yet", flush=True)
report()
"""
    outcome = run_python(code, LD_LIBRARY_PATH=str(tmp_path))
    assert (outcome.stdout, outcome.returncode) == ("not loaded yet\n", 42), outcome.stderr


@on_devices
def test_host_calls_never_initialise_a_loaded_driver():
    code = """
import ctypes
driver = ctypes.CDLL("libcuda.so.1")
run_every_operator_on_the_cpu()
print(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())))
"""
    not_initialised = "3\n"
    outcome = run_python(code)
    assert outcome.stdout == not_initialised, outcome.stderr
