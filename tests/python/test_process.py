"""Threads, Ctrl-C, forks and progress."""

import os
import pty
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import winding

ENDLESS = "per_pattern=4, epochs=10**6, schedule='constant', eval_every=10**6"


def test_threads_call_at_once_and_share_a_model(models, tiny):
    meeting = threading.Barrier(2, timeout=60)

    def work(seed, progress=False):
        run = winding.run(**tiny["run"], seed=seed, progress=progress)
        rings = winding.generate(per_pattern=20, seed=seed)
        return run.model.predict(rings).confidence, models["run"].encode(rings).features

    def work_beside_another(seed):
        has_met = []
        return work(seed, lambda _: has_met or has_met.append(meeting.wait()))

    with ThreadPoolExecutor(2) as pool:
        for seed, found in enumerate(list(pool.map(work_beside_another, range(2)))):
            assert all(map(np.array_equal, found, work(seed)))


# The thread that sends the signal runs only if the call has released the GIL.
@pytest.mark.parametrize(
    ("call", "begun"),
    [
        (f"winding.train({ENDLESS}, out='out')", "out/config.toml"),
        (f"winding.sweep('seeds.toml', {ENDLESS}, out='out')", "out/*/config.toml"),
        ("winding.smooth(winding.generate(field='o3', side=512, count=1), steps=10**6)", None),
    ],
)
def test_ctrl_c_stops_a_call_and_saves(script, call, begun):
    Path("seeds.toml").write_text("seed = [1, 2]")
    done = script(f"""
import glob, os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def press():
    while {begun!r} and not glob.glob({begun!r}):
        time.sleep(0.01)
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGINT)
try:
    threading.Thread(target=press, daemon=True).start()
    {call}
except KeyboardInterrupt as stop:
    print(stop.__notes__)
""")
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"winding: stopped" in done.stdout
    assert begun is None or list(Path("out").rglob("checkpoint*"))


def test_an_exception_in_a_callback_stops_a_run_that_resumes_to_the_same_bits(rings):
    def fail(progress):
        if progress.done > 0:
            raise ZeroDivisionError(progress.task)

    settings = {"epochs": 20, "batch": 8}
    with pytest.raises(ZeroDivisionError, match="stopped, and saved"):
        winding.train(data=rings, **settings, out="run", progress=fail)
    assert not Path("run/results.json").exists()
    winding.resume("run", data=rings)
    winding.train(data=rings, **settings).model.save("whole.npz")
    assert Path("whole.npz").read_bytes() == Path("run/model.npz").read_bytes()


def test_a_forked_process_works_after_its_parent_has(script):
    done = script("""
import multiprocessing
def work(seed):
    return winding.generate(per_pattern=20, seed=seed, threads=2, engine="cpu")
wanted = work(1).x
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert (pool.apply_async(work, [1]).get(60).x == wanted).all()
""")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "call", ["winding.charge([0, 1, 2, 3])", f"winding.train({ENDLESS}, progress=lambda _: 0)"]
)
def test_a_daemon_thread_in_a_call_lets_the_interpreter_exit(script, call):
    done = script(f"""
import threading, time
def work():
    while True:
        {call}
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
""")
    assert (done.returncode, done.stderr) == (0, b"")


def test_progress_shows_in_a_terminal_and_a_notebook_and_nowhere_else(script, tiny):
    code = f"winding.charge(winding.generate(per_pattern=1)); winding.train(**{tiny['train']})"
    done = script(code)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

    screen, terminal = pty.openpty()
    script(code, stderr=terminal)
    os.close(terminal)
    assert b"autoencoder: done in" in os.read(screen, 1 << 16)
    os.close(screen)

    cell = "import io; sys.stderr = type('Out', (io.StringIO,), {'__module__': 'ipykernel.io'})()"
    shown = script(f"{cell}; {code}; print(sys.stderr.getvalue())").stdout
    assert b"\rautoencoder [" in shown


def test_the_help_lists_settings_and_the_version_is_the_package_s():
    assert "per_pattern: " in winding.generate.__doc__
    assert "per_pattern: " not in winding.charge.__doc__
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert winding.__version__ == project["project"]["version"]
