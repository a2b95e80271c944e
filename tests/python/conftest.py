import json
import subprocess
import sys
from pathlib import Path

import pytest

import winding

PROGRAM = Path(winding.__file__).with_name("winding")
TINY = {
    "run": {"per_pattern": 4, "epochs": 2, "probe_epochs": 2, "no_controls": True},
    "train": {"per_pattern": 4, "epochs": 2},
    "discover": {
        "per_pattern": 20,
        "sites": 32,
        "max_segments": 1,
        "noise": 0.02,
        "discovery_width": 12,
        "least_epoch_rings": 2400,
        "sharpen_epochs": 1,
    },
    "denoise": {"field": "o3", "side": 16, "count": 16, "epochs": 1},
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tiny():
    return TINY


@pytest.fixture(scope="session")
def models():
    return {name: getattr(winding, name)(**TINY[name]).model for name in TINY}


@pytest.fixture
def rings():
    return winding.generate(per_pattern=2, seed=1)


@pytest.fixture
def command():
    """Runs the program, with keywords as flags, and gives what it prints with --json."""

    def run(*words, **settings):
        for name, value in settings.items():
            flag = "--" + name.replace("_", "-")
            words += (flag,) if value is True else (flag, str(value))
        done = subprocess.run([PROGRAM, *words, "--json"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def script():
    """Runs code in another interpreter, which a hang or a crash takes down alone."""

    def run(code, **streams):
        prelude = f"import sys; sys.path[:] = {sys.path!r}\nimport winding\n"
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.run([sys.executable, "-c", prelude + code], timeout=120, **streams)

    return run
