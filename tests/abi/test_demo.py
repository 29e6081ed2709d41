"""The C example's handling of scans."""

import subprocess

import pytest

from harness.library import HEADER, LIBRARY

pytestmark = pytest.mark.backends("cpu")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "libinbounds.so.0").symlink_to(LIBRARY)
    source = HEADER.parents[1] / "examples" / "demo.c"
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{HEADER.parent}"]
    link = [LIBRARY, "-lm", f"-Wl,-rpath,{folder}", "-o", folder / "demo"]
    subprocess.run(["cc", *flags, source, *link], check=True)
    return lambda scan: subprocess.run([folder / "demo", scan], capture_output=True, text=True)


def test_a_kitti_scan(demo, data):
    outcome = demo(data / "kitti_000008.bin")
    assert outcome.returncode == 0, outcome.stderr
    assert "17238 points -> 13092 voxels" in outcome.stdout


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("missing", "No such file"),
        (".", "Is a directory"),
        ("empty", "the file is empty"),
        ("ragged", "multiple of 16 bytes"),
    ],
)
def test_a_bad_scan_is_explained(demo, tmp_path, name, reason):
    (tmp_path / "empty").touch()
    (tmp_path / "ragged").write_bytes(bytes(20))
    outcome = demo(tmp_path / name)
    assert (outcome.returncode, outcome.stdout) == (1, "")
    assert f"{tmp_path / name}: " in outcome.stderr
    assert reason in outcome.stderr
