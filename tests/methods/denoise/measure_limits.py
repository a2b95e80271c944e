"""Measures the denoiser on very small training sets."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np


class Winding:
    def __init__(self, program, folder, seed):
        self.program, self.folder, self.seed = program.resolve(), Path(folder), seed

    def __call__(self, line):
        self.seed += 1
        command = [self.program, *line.split(), "--force", "--seed", str(self.seed)]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def answers(self, line):
        """A command's arrays for test.npz, and its true charges."""
        self(f"{line} test.npz --out answers.npz")
        return np.load(self.folder / "answers.npz"), np.load(self.folder / "test.npz")["charge"]


def few_sites(winding):
    print("Percent right of 1,000 fields: the best smearing, then models from 1, 4, 16, 64 fields")
    for fields in (
        "o3 --noise 0.3",
        "o3 --noise 0.5",
        "o3 --noise 0.7",
        "o3 --noise 0.7 --texture dense",
        "cpn --noise 0.28",
    ):
        winding(f"generate --field {fields} --count 1000 --out test.npz")
        found, truth = winding.answers("smooth --method smear --steps 64 --step-size 0.03125")
        shares = [(found["charge_by_step"] == truth[:, None]).mean(0).max()]
        for count in 1, 4, 16, 64:
            winding(f"generate --field {fields} --count {count} --out few.npz")
            winding("denoise --data few.npz --out model")
            found, truth = winding.answers("smooth --method model --model model")
            shares.append((found["charge"] == truth).mean())
        print(fields, *(f"{100 * share:.1f}" for share in shares), sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winding", type=Path, default=Path("build/winding"))
    parser.add_argument("--seed", type=int, default=0, help="each command takes the next one")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        few_sites(Winding(flags.winding, folder, flags.seed))


if __name__ == "__main__":
    main()
