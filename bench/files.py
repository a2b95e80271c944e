"""Times `winding charge` against NumPy on large files of rings and of O(3) fields."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from product import add_program_flag

SITES = 128

# NumPy's routes time themselves, so they pay nothing for starting Python or for saving the answer.
NUMPY_ROUTE = """
import sys, time
import numpy as np
start = time.perf_counter()
if sys.argv[1].endswith(".csv"):
    angles = np.loadtxt(sys.argv[1], delimiter=",")
    seconds = time.perf_counter() - start
    if angles.ndim == 1:
        angles = np.append(angles, angles[0])[None]
else:
    x = np.load(sys.argv[1])
    angles = np.arctan2(x[:, 1], x[:, 0]) if x.ndim == 3 else x
unwrapped = np.unwrap(angles, axis=1)
charge = np.rint((unwrapped[:, -1] - unwrapped[:, 0]) / (2 * np.pi))
if sys.argv[1].endswith(".npy"):
    seconds = time.perf_counter() - start
np.savez(sys.argv[2], charge=charge, seconds=seconds)
"""

# One diagonal, where winding also checks the other for its verdict.
NUMPY_PLANE_ROUTE = """
import sys, time
import numpy as np
start = time.perf_counter()
m = np.load(sys.argv[1])
m = m if len(m) == 3 else np.moveaxis(m, -1, 0)
def dot(u, v):
    return np.einsum("kyx,kyx->yx", u, v)
a = m / np.sqrt(dot(m, m))
b, d = np.roll(a, -1, 2), np.roll(a, -1, 1)
c = np.roll(b, -1, 1)
total = 0.0
for u, v in (b, c), (c, d):
    cross = np.cross(u, v, axis=0)
    total += np.arctan2(dot(a, cross), 1 + dot(a, u) + dot(u, v) + dot(v, a)).sum(dtype=float)
np.savez(sys.argv[2], charge=[round(total / (2 * np.pi))], seconds=time.perf_counter() - start)
"""

# Linux starts a child's peak memory at its parent's, so the files are made by a child too.
WRITER = "import sys, files; files.write_input(sys.argv[1], int(sys.argv[2]))"


def write_rings(path: str, size: int) -> None:
    """Noisy rings whose last site repeats the first, in the form that the file's name states."""
    rng = np.random.default_rng(0)
    turns = rng.integers(-5, 6, (4096, 1)) * np.linspace(0, 1, SITES)
    turns += rng.normal(0, 0.05, turns.shape)
    turns[:, -1] = turns[:, 0]
    angles = np.angle(np.exp(2j * np.pi * turns))
    if path.endswith(".csv"):
        between = "\n" if Path(path).stem == "column" else ","
        text = "".join(between.join(f"{a:.9f}" for a in ring) + "\n" for ring in angles[:512])
        Path(path).write_text(text * -(-size // len(text)))
        return
    pairs = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    block = pairs if Path(path).stem == "pairs" else angles
    np.save(path, np.concatenate([block] * -(-size // block.nbytes)))


def write_plane(path: str, side: int) -> None:
    """A noisy square lattice of skyrmions, with the component axis where the file's name says."""
    y, x = np.mgrid[:side, :side] * (2 * np.pi * (side // 32) / side)
    m = np.stack([np.sin(x), np.sin(y), 1 + np.cos(x) + np.cos(y)])
    m += np.random.default_rng(0).normal(0, 0.1, m.shape)
    np.save(path, m.astype(np.float32) if "first" in Path(path).name else np.stack(list(m), -1))


def is_plane(path: str | Path) -> bool:
    return Path(path).name.startswith("o3")


def write_input(path: str, size: int) -> None:
    (write_plane if is_plane(path) else write_rings)(path, size)


def measured(command: list[str | Path]) -> tuple[float, float]:
    """The seconds and the peak megabytes of a command."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command[0]} failed on {command[-3:]}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def compare(program: Path, path: Path, size: int, repeats: int) -> str:
    here = Path(__file__).resolve().parent
    subprocess.run([sys.executable, "-c", WRITER, path, str(size)], cwd=here, check=True)
    os.sync()  # or the program's own sync would wait for this file
    ours, theirs = path.with_name("ours.npz"), path.with_name("theirs.npz")
    runs = [measured([program, "charge", path, "--out", ours]) for _ in range(repeats)]
    route = NUMPY_PLANE_ROUTE if is_plane(path) else NUMPY_ROUTE
    numpy_seconds = []
    for _ in range(repeats):
        _, numpy_peak = measured([sys.executable, "-c", route, path, theirs])
        numpy_seconds.append(float(np.load(theirs)["seconds"]))
    if not np.array_equal(np.load(ours)["charge"], np.load(theirs)["charge"]):
        raise RuntimeError(f"the charges of {path.name} differ from NumPy's")
    megabytes = path.stat().st_size / 1e6
    path.unlink()
    seconds, peak = min(run[0] for run in runs), max(run[1] for run in runs)
    return (
        f"| {path.name} | {megabytes:.0f} | {seconds:.3f} | {min(numpy_seconds):.2f} "
        f"| {min(numpy_seconds) / seconds:.1f}× | {peak:.0f} | {numpy_peak:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    parser.add_argument("--array-mb", type=int, default=1000, help="NumPy needs about 6 times this")
    parser.add_argument("--table-mb", type=int, default=100)
    parser.add_argument("--side", type=int, default=2048, help="of the O(3) fields")
    parser.add_argument("--only", default="", help="the start of the files' names, such as o3")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    flags = parser.parse_args()
    sizes = {
        "pairs.npy": flags.array_mb * 10**6,
        "angles.npy": flags.array_mb * 10**6,
        "rows.csv": flags.table_mb * 10**6,
        "column.csv": flags.table_mb * 10**6,
        "o3-first.npy": flags.side,
        "o3-last.npy": flags.side,
    }
    print("| File | MB | winding, s | NumPy, s | Speed-up | winding, peak MB | NumPy, peak MB |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, size in sizes.items():
            if name.startswith(flags.only):
                print(compare(flags.winding, Path(folder) / name, size, flags.repeats), flush=True)


if __name__ == "__main__":
    main()
