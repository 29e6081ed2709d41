"""`python -m inbounds.compat …` against `python …`: the same output, errors and exit status."""

import os
import py_compile
import subprocess
import sys
import zipapp

import pytest

REPORT = """
import os, sys
os.chdir("/")
main = sys.modules["__main__"]
print(sorted(vars(main)), vars(main) is globals(), sys.argv, sys.path, type(__builtins__))
print([vars(main).get(name) for name in ("__file__", "__cached__", "__package__", "__doc__")])
print(getattr(__loader__, "__name__", type(__loader__).__name__), __spec__ and __spec__.name)
def annotated(x: int): pass
print(annotated.__annotations__, annotated.__code__.co_filename)
"""
LATE_SAVES = """
import atexit, pickle, threading
class Model: pass
def save(): print(type(pickle.loads(pickle.dumps(Model()))) is Model)
atexit.register(save)
threading.Thread(target=lambda: (threading.main_thread().join(), save())).start()
"""
HOOKED = """
import sys, traceback
sys.excepthook = lambda kind, error, frames: print([f.name for f in traceback.extract_tb(frames)])
1 / 0
"""
FILES = {
    "tools/report.py": REPORT,
    "tools/sibling.py": "print('beside the target')",
    "tools/importer.py": "import sibling",
    "app/__main__.py": REPORT,
    "failing/__main__.py": "def fail(): 1 / 0\nfail()",
    "late.py": LATE_SAVES,
    "hooked.py": HOOKED,
    "unparsable.py": "def (",
    "interrupted.py": "raise KeyboardInterrupt",
    "leaving.py": "raise SystemExit('a message')",
}
SAFE_PATH = ["-P"] if sys.version_info >= (3, 11) else ["-I"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("programs")
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    (root / "latin.py").write_bytes(b"# coding: latin-1\nprint(ord('\xe9'))")
    (root / "link.py").symlink_to("tools/importer.py")
    zipapp.create_archive(root / "app", root / "app.zip")
    py_compile.compile(root / "tools/report.py", root / "report.pyc")
    return root


def run(folder, *words):
    paths = [*filter(None, [os.environ.get("PYTHONPATH")]), str(folder / "tools")]
    finished = subprocess.run(
        [sys.executable, *words],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)} if "-P" in words else None,
        input=REPORT,
        capture_output=True,
        text=True,
        timeout=60,
    )
    return finished.returncode, finished.stdout, finished.stderr


@pytest.mark.parametrize(
    ("options", "program", "status"),
    [
        ([], ["./tools/../tools/report.py"], 0),
        (SAFE_PATH, ["tools/report.py"], 0),
        ([], ["report.pyc"], 0),
        ([], ["link.py"], 0),
        ([], ["latin.py"], 0),
        ([], ["app"], 0),
        (SAFE_PATH, ["app.zip"], 0),
        ([], ["-m", "tools.report"], 0),
        ([], ["-mapp"], 0),
        ([], ["-c", REPORT], 0),
        ([], ["-"], 0),
        ([], ["late.py"], 0),
        ([], ["-m", "late"], 0),
        ([], ["failing/__main__.py"], 1),
        ([], ["-m", "failing"], 1),
        ([], ["hooked.py"], 1),
        ([], ["unparsable.py"], 1),
        ([], ["interrupted.py"], -2),
        ([], ["leaving.py"], 1),
        ([], ["absent.py"], 2),
        ([], ["-m", "absent"], 1),
    ],
    ids=lambda value: " ".join(value)[:30] if isinstance(value, list) else "",
)
def test_a_program_runs_as_it_would_alone(folder, options, program, status):
    alone = run(folder, *options, *program, "-m", "x")
    assert alone[0] == status and (alone[1] or alone[2])
    assert run(folder, *options, "-m", "inbounds.compat", *program, "-m", "x") == alone


def test_an_unknown_option_gets_the_usage(folder):
    for words in ([], ["-m"], ["-u", "late.py"]):
        status, _, errors = run(folder, "-m", "inbounds.compat", *words)
        assert status == 2 and errors.startswith("usage")
