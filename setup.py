"""Builds the library with cargo, and bundles it with the extension module that calls it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
LIBRARY = TARGET / "release" / "libinbounds.so"
HEADER = ROOT / "include" / "inbounds.h"
NATIVE = Extension(
    "inbounds._native",
    sources=sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("bindings/python/native/*.c")),
    include_dirs=[str(HEADER.parent)],
    define_macros=[("Py_LIMITED_API", "0x03080000")],
    py_limited_api=True,
    extra_compile_args=["-std=c11", "-Wall", "-Wextra", "-pthread"],
    extra_objects=[str(LIBRARY)],
    extra_link_args=["-Wl,-rpath,$ORIGIN", "-pthread"],
)


def crate_field(name):
    manifest = (ROOT / "Cargo.toml").read_text()
    return re.search(rf'^{name} = "(.+)"$', manifest, re.MULTILINE).group(1)


class BuildWithLibrary(build_ext):
    def run(self):
        if shutil.which("cargo") is None:
            raise SystemExit("inbounds is built with cargo, which is not on PATH: see rustup.rs")
        build = ["cargo", "build", "--release", "--locked", "--target-dir", str(TARGET)]
        subprocess.run(build, cwd=ROOT, check=True)
        self.force = True  # setuptools does not see changes to the header or the library.
        super().run()
        package = Path(self.get_ext_fullpath(NATIVE.name)).parent
        shutil.copy(LIBRARY, package / "libinbounds.so.0")
        if not self.inplace:
            shutil.copytree(HEADER.parent, package, dirs_exist_ok=True)


class BuildWithStartupFile(build_py):
    def run(self):
        super().run()
        # Python reads such a file only from the top of site-packages.
        Path(self.build_lib).mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "bindings/python/inbounds_compat.pth", self.build_lib)


setup(
    version=crate_field("version"),
    license=crate_field("license"),
    ext_modules=[NATIVE],
    cmdclass={"build_ext": BuildWithLibrary, "build_py": BuildWithStartupFile},
    options={
        "build": {"build_base": "build/setuptools"},
        "bdist_wheel": {"py_limited_api": "cp38"},
    },
)
