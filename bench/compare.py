"""Times winding beside JAX and PyTorch, on the same cores or the same GPU.

Writes DEVICE.json and comparison.svg, and prints winding's ratio to the fastest peer.
"""

import argparse
import json
import math
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from peer_pool import Entry, Inputs, time_peers
from product import Json, Winding, add_program_flag
from results import FORMAT_VERSION, summary
from workload import RATE, TEST_STRIDE, VARIANTS

RINGS = 63_000
CASES = {  # (cores, batch); on a GPU the host's cores are not limited
    "cpu": [(1, 10), (1, 63), (1, 1050), (2, 1050)],
    "gpu": [(0, 10), (0, 10_500)],
}
TIMING_KEYS = ("seconds", "fastest_seconds", "slowest_seconds")


def separate_cores() -> tuple[int, ...]:
    """One hardware thread from each core that this process may use."""
    threads = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        threads[siblings.read_text() if siblings.exists() else str(cpu)] = cpu
    return tuple(reversed(threads.values()))


def make_inputs(winding: Winding, folder: Path) -> Inputs:
    data, test, encoded = (folder / f"{name}.npz" for name in ("data", "test", "encoded"))
    winding("generate", out=data, engine="cpu")
    winding("train", out=folder / "start", epochs=0, per_pattern=1, engine="cpu")
    rings = np.load(data)["x"][::TEST_STRIDE]
    np.savez(test, x=rings)
    winding("encode", folder / "start", test, out=encoded, engine="cpu")
    loss = np.mean((np.load(encoded)["reconstruction"] - rings) ** 2, dtype=np.float64)
    return Inputs(data, folder / "start" / "model.npz", float(loss))


@dataclass
class Comparison:
    args: argparse.Namespace
    device: str
    engines: list[str]  # fastest first
    scratch: Path

    def winding(self, cores: int = 0) -> Winding:
        return Winding(self.args.winding, separate_cores()[:cores])

    def fresh_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch)) / "run"

    def time_engine(self, engine: str, cores: int, batch: int) -> Json:
        flags = {"task": "train", "sites": 128, "batch": batch, "milliseconds": 750}
        row = self.winding(cores)("bench", engine=engine, **flags)["rows"][0]
        return {"name": engine, "family": "winding"} | {key: row[key] for key in TIMING_KEYS}

    def time_from_outside(self, case: Json) -> float:
        """A step's seconds, from the wall time of `winding train` at two epoch counts."""
        ours, steps = case["results"][0], RINGS // case["batch"]
        extra = math.ceil(3 / (ours["seconds"] * steps))
        flags = {"engine": ours["name"], "batch": case["batch"], "eval_every": 10**6}
        flags |= {"lr": RATE, "schedule": "constant"}
        short, long = (
            self.winding(case["cores"]).seconds("train", out=self.fresh_folder(), epochs=n, **flags)
            for n in (1, 1 + extra)
        )
        return (long - short) / (extra * steps)

    def add_ours(self, record: Json) -> None:
        for case in record["cases"]:
            cores, batch = case["cores"], case["batch"]
            case["results"] = [self.time_engine(name, cores, batch) for name in self.engines]
            case["outside_seconds"] = self.time_from_outside(case)
        engine = self.engines[0]
        if self.device == "gpu":
            rows = self.winding()("bench", engine=engine, task="ensemble")["rows"]
            record["ensemble_seconds"] = {row["models"]: row["seconds"] for row in rows}
        record["quick_run_seconds"] = self.winding(2).seconds(
            "run", "--no-controls", out=self.fresh_folder(), engine=engine
        )

    def add_peers(self, record: Json) -> None:
        inputs = make_inputs(self.winding(), self.scratch)
        logs = self.args.out / f"{self.device}-logs"
        logs.mkdir(exist_ok=True)
        pairs = [
            (case, Entry(name, self.device, case["batch"], self.winding(case["cores"]).cores))
            for case in record["cases"]
            for name in self.args.peers
            if self.device in VARIANTS[name].devices
        ]
        # A compiling peer keeps about one of the host's cores busy.
        size = 2 * len(os.sched_getaffinity(0)) if self.device == "gpu" else 1
        for group in (pairs[first : first + size] for first in range(0, len(pairs), size)):
            entries = [entry for _, entry in group]
            names = ", ".join(f"{entry.variant} at batch {entry.batch}" for entry in entries)
            print(f"Timing {names}", file=sys.stderr)
            results = time_peers(entries, inputs, logs, self.args.limit)
            for (case, _), result in zip(group, results, strict=True):
                case["results"].append(result)

    def run(self, doctor: Json) -> bool:
        """Saves what it has after each part, so that a failure loses nothing else."""
        record: Json = {
            "format_version": FORMAT_VERSION,
            "device": self.device,
            "hardware": doctor["gpus"][0]["name"] if self.device == "gpu" else doctor["cpu"],
            "commit": doctor["commit"],
            "cases": [
                {"cores": cores, "batch": batch, "results": []}
                for cores, batch in CASES[self.device]
                if cores <= len(separate_cores())
            ],
            "errors": [],
        }
        parts = {"winding": self.add_ours, "peers": self.add_peers}
        for name in [self.args.only] if self.args.only else parts:
            print(f"Timing {name} on the {self.device.upper()}", file=sys.stderr)
            try:
                parts[name](record)
            except RuntimeError as error:
                record["errors"].append(str(error))
            draft = self.args.out / f"{self.device}.json.draft"
            draft.write_text(json.dumps(record, indent=1) + "\n")
            draft.replace(draft.with_suffix(""))
        print(summary(record), flush=True)
        return not record["errors"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_flag(parser)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the results")
    parser.add_argument("--device", choices=CASES, help="default: the CPU, and a GPU if it has one")
    parser.add_argument("--peers", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--only", choices=["winding", "peers"], help="time just one side")
    parser.add_argument("--limit", type=float, default=240, help="seconds for a peer to compile")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    doctor = Winding(args.winding)("doctor")
    engines = {
        "cpu": ["cpu"],
        "gpu": [name for name in doctor["engines"] if name not in ("cpu", "reference")],
    }
    devices = [args.device] if args.device else [name for name in engines if engines[name]]
    if not all(engines[device] for device in devices):
        sys.exit(f"No GPU engine works here: {doctor['unusable_engines']}")
    for device in devices:
        if (args.out / f"{device}.json").exists():
            sys.exit(f"{args.out / device}.json exists; name another folder with --out")
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        done = [
            Comparison(args, name, engines[name], Path(scratch)).run(doctor) for name in devices
        ]

    if not args.only:
        from chart import draw  # after the timings are safe, since it needs matplotlib

        draw([args.out / f"{device}.json" for device in devices], args.out / "comparison.svg")
    print(f"The results are in {args.out}")
    return 0 if all(done) else 1


if __name__ == "__main__":
    sys.exit(main())
