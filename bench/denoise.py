"""Times a training step of `winding denoise` beside PyTorch and JAX, on one core."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from denoise_peers import HIDDEN_SHARE, VARIANTS
from product import Winding, add_program_flag, last_line, pinned

BATCH = 8
COUNT = 8000  # of which nine tenths are trained on, once an epoch
VIEWS = np.array([[1, 1, 1], [1, -1, 1], [-1, -1, 1], [-1, 1, 1]]).reshape(4, 3, 1, 1)
FIELDS = {"field": "o3", "noise": 0.5}


def standard_form(field: np.ndarray, way: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As docs/denoise.md describes it: the field (3, y, x), its axes, and the mean that it lost."""
    neighbours = (np.roll(field, 1, 1) + np.roll(field, 1, 2)) / 2
    field = field / np.sqrt((field * neighbours).sum(0).mean())
    if way == "invariant":
        return field, np.eye(3), np.zeros((3, 1, 1))
    z = field.sum((1, 2))
    z /= np.linalg.norm(z)
    y = np.cross(z, (field * np.tensordot(z, field, 1) ** 2).sum((1, 2)))
    y /= np.linalg.norm(y)
    axes = np.stack([np.cross(y, z), y, z])
    turned = np.tensordot(axes, field, 1)
    mean = turned.mean((1, 2), keepdims=True)
    return turned - mean, axes, mean


def our_seconds(winding: Winding, folder: Path, way: str) -> float:
    flags = {"way": way, "count": COUNT, "test_count": 1, "epochs": 3, "batch": BATCH}
    winding("denoise", out=folder, engine="cpu", hidden_share=HIDDEN_SHARE, **FIELDS, **flags)
    epochs = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return min(epoch["seconds"] for epoch in epochs) / math.ceil(0.9 * COUNT / BATCH)


def compare(winding: Winding, scratch: Path, way: str, variants: list[str]) -> None:
    """A peer counts only if it gives winding's smoothed field, and then lowers the loss."""
    data, start, smoothed = scratch / "data.npz", scratch / "start", scratch / "smoothed.npz"
    winding("generate", out=data, count=200, engine="cpu", **FIELDS)
    winding("denoise", out=start, way=way, count=10, epochs=0, engine="cpu", **FIELDS)
    winding("smooth", data, out=smoothed, method="model", model=start, steps=1, engine="cpu")
    forms = [standard_form(field, way) for field in np.load(data)["x"].astype(np.float64)]
    first, axes, mean = forms[0]
    fields = np.concatenate([VIEWS * first, [form[0] for form in forms[1:]]])
    np.save(scratch / "fields.npy", fields.astype(np.float32))

    ours = our_seconds(winding, scratch / "timed", way)
    print(f"{way}, batch {BATCH}: ms a step, and as a multiple of winding's")
    print(f"  {'winding':20} {1e3 * ours:8.2f}", flush=True)
    for variant in variants:
        command = [sys.executable, str(Path(__file__).with_name("denoise_peers.py")), variant]
        command += [str(start / "model.npz"), str(scratch / "fields.npy"), str(BATCH)]
        done = subprocess.run(
            pinned(winding.cores) + command, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            print(f"  {variant:20} failed: {last_line(done.stderr)}")
            continue
        found = json.loads(done.stdout)
        output = np.tensordot(axes.T, (VIEWS * found["output"]).mean(0) + mean, 1)
        output /= np.linalg.norm(output, axis=0)
        if not np.allclose(output, np.load(smoothed)["x"][0], atol=1e-3):
            raise SystemExit(f"{variant} and winding smooth a field differently")
        if not found["losses"][-1] < found["losses"][0]:
            raise SystemExit(f"{variant} did not learn: {found['losses']}")
        seconds = found["seconds"]
        print(f"  {variant:20} {1e3 * seconds:8.2f} {seconds / ours:6.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    ways = ["own-frame", "invariant"]
    parser.add_argument("--ways", nargs="+", choices=ways, default=ways)
    parser.add_argument("--peers", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    winding = Winding(args.winding, (max(os.sched_getaffinity(0)),))
    for way in args.ways:
        with tempfile.TemporaryDirectory() as scratch:
            compare(winding, Path(scratch), way, args.peers)


if __name__ == "__main__":
    main()
