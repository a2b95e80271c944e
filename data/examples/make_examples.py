"""Writes the examples of docs/guide.md beside this file. It needs NumPy."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent


def write_ssh_chain(name: str, v: float, w: float) -> None:
    """The off-diagonal element h(k) = v + w exp(ik) of the SSH chain's Bloch Hamiltonian."""
    k = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    h = v + w * np.exp(1j * k)
    header = f"# SSH chain, v = {v}, w = {w}\nk,re,im"
    table = np.column_stack([k, h.real, h.imag])
    np.savetxt(HERE / "ssh" / f"{name}.csv", table, "%.6f", ",", header=header, comments="")


def write_unlabelled(scans: int = 5, rings: int = 100, sites: int = 128) -> None:
    """Wavy rings with charges from -2 to 2, and noise of 0.1 turns on each site."""
    rng = np.random.default_rng(0)
    charge = rng.integers(-2, 3, (scans, rings))
    place = np.arange(sites) / sites
    turns = charge[..., None] * place + rng.random((scans, rings, 1))
    for mode in (1, 2, 3):
        height = rng.normal(0, 0.3 / mode, (scans, rings, 1))
        turns += height * np.cos(2 * np.pi * (mode * place + rng.random((scans, rings, 1))))
    turns += rng.normal(0, 0.1, turns.shape)
    angles = np.angle(np.exp(2j * np.pi * turns)).astype(np.float16)
    for number, scan in enumerate(angles, 1):
        np.save(HERE / "unlabelled" / f"scan{number}.npy", scan)
    np.save(HERE / "unlabelled_answers.npy", charge.ravel().astype(np.int8))


if __name__ == "__main__":
    for folder in ("ssh", "unlabelled"):
        (HERE / folder).mkdir(exist_ok=True)
    write_ssh_chain("topological", 0.5, 1.0)
    write_ssh_chain("trivial", 1.0, 0.5)
    write_ssh_chain("near_critical", 0.98, 1.0)
    write_unlabelled()
