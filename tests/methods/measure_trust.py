"""Counts a model's wrong, trusted, and wrong and trusted answers on families of hard fields."""

import argparse
import subprocess
import tempfile
import tomllib
from functools import partial
from pathlib import Path

import numpy as np

TURN = 2 * np.pi


def noise_of(rng, shape, blur, axes):
    """Normal noise of width 1, correlated by a Gaussian blur of that many sites."""
    noise = rng.normal(size=shape)
    for axis in axes if blur else ():
        gain = np.exp(-((TURN * np.fft.fftfreq(shape[axis]) * blur) ** 2) / 2)
        gain /= np.sqrt(np.mean(gain**2))
        noise = np.fft.ifft(np.fft.fft(noise.swapaxes(axis, -1)) * gain).real.swapaxes(axis, -1)
    return noise


def mixed_noise(rng, shape, white, smooth, axes):
    """Independent noise of width `white`, on top of `smooth`: a width and a blur."""
    return white * rng.normal(size=shape) + smooth[0] * noise_of(rng, shape, smooth[1], axes)


def rings(rng, count, sites, noise, charges=(0, 3), kink=None, blur=0, smooth=None):
    """Even turns from any phase, and perhaps one more in a kink: 4 atan exp(x / width)."""

    def sign():
        return rng.choice([-1, 1], (count, 1))

    charge = sign() * rng.integers(charges[0], charges[1] + 1, (count, 1))
    x = np.arange(sites)
    phase = TURN * charge * x / sites
    if kink:
        turn, centre = sign(), rng.uniform(0.2, 0.8, (count, 1)) * sites
        slope = ((x - centre) / rng.uniform(*kink, (count, 1))).clip(-50, 50)
        phase, charge = phase + turn * 4 * np.arctan(np.exp(slope)), charge + turn
    else:
        phase += rng.uniform(0, TURN, (count, 1))
    if smooth:

        def dice():
            return mixed_noise(rng, phase.shape, 5 * noise, smooth, [1])

        phase = np.angle(np.exp(1j * phase) + dice() + 1j * dice())
    else:
        phase += TURN * noise * noise_of(rng, phase.shape, blur, [1])
    return np.exp(1j * phase).astype(np.complex64), charge[:, 0]


def planes(rng, count, side, noise, field, radius, wall=None, grid=1, blur=0, smooth=None):
    """grid² skyrmions of one sign. With `wall`, bubbles: 2 atan exp((radius - r) / wall)."""

    def each(low, high):
        return rng.uniform(low, high, (count, 1, 1))

    cell = side / grid
    y, x = ((axis + each(0, side)) % cell - cell / 2 for axis in np.mgrid[:side, :side])
    r, size, vorticity = np.hypot(x, y), each(*radius), rng.choice([-1, 1], (count, 1, 1))
    if wall:
        polar = 2 * np.arctan(np.exp((size - r) / each(*wall)))
    else:
        polar = np.pi * (1 - r / size).clip(0)
    around = np.exp(1j * (vorticity * np.arctan2(y, x) + each(0, TURN)))
    shape = count, side, side, 3
    if smooth:

        def dice():
            return mixed_noise(rng, shape, noise, smooth, [1, 2])
    else:

        def dice():
            return noise * noise_of(rng, shape, blur, [1, 2])

    turns = rng.normal(size=(count, 3, 3))
    if field == "o3":
        flat = np.sin(polar) * around
        values = np.stack([flat.real, flat.imag, np.cos(polar)], -1) + dice()
    else:
        values = np.stack([np.cos(polar / 2), np.sin(polar / 2) * around, 0 * r], -1)
        values, turns = values + dice() + 1j * dice(), turns + 1j * rng.normal(size=turns.shape)
    turns = np.linalg.qr(turns)[0]
    values = values @ (turns * np.linalg.det(turns)[:, None, None])[:, None]
    values /= np.linalg.norm(values, axis=-1, keepdims=True)
    charge = -vorticity[:, 0, 0] * grid**2
    return values.astype(np.float32 if field == "o3" else np.complex64), charge


def families(field):
    """By name, functions of (rng, count, size, noise)."""
    if field == "ring":
        return {
            "turned rings": rings,
            "charges from 6": lambda rng, n, sites, noise: rings(
                rng, n, sites, noise, charges=(6, sites * 5 // 16)
            ),
            "kinks 1.5 to 4 wide": partial(rings, charges=(0, 1), kink=(1.5, 4)),
            "kinks 0.8 to 1.5 wide": partial(rings, charges=(0, 1), kink=(0.8, 1.5)),
            "correlated noise": partial(rings, blur=1),
            "0.4 over 2, plus noise": partial(rings, smooth=(0.4, 2)),
        }
    plane = partial(planes, field=field)
    mixed = {
        f"{width} over {blur}, plus noise": partial(
            plane, radius=(4, 8), smooth=(width * (1 if field == "o3" else 0.7), blur)
        )
        for width, blur in ((0.3, 1), (0.3, 2), (0.4, 2), (0.4, 3))
    }
    return {
        "nine skyrmions": partial(plane, radius=(3, 4.5), grid=3),
        "wide bubbles": partial(plane, radius=(6, 11), wall=(0.7, 2)),
        "radius 1.5 to 2.5": partial(plane, radius=(1.5, 2.5)),
        "noise blurred over 0.7": partial(plane, radius=(4, 8), blur=0.7),
        "noise blurred over 1": partial(plane, radius=(4, 8), blur=1),
        "noise blurred over 2": partial(plane, radius=(4, 8), blur=2),
        **mixed,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the folder of a run on generated fields")
    parser.add_argument("--winding", type=Path, default=Path("build/winding"))
    parser.add_argument("--count", type=int, default=1000, help="of fields in each cell")
    parser.add_argument("--size", type=int, help="sites or side, if not the model's own")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    config = flags.model / "config.toml"
    settings = tomllib.loads(config.read_text())
    field = settings["field"].replace("auto", "ring")
    size = flags.size or settings["sites" if field == "ring" else "side"]
    rng = np.random.default_rng(flags.seed)

    with tempfile.TemporaryDirectory() as folder:
        fields, answers = Path(folder, "x.npz"), Path(folder, "answers.npz")

        def winding(*words):
            words = [flags.winding, *words, "--force", "--threads", 1]
            subprocess.run([str(word) for word in words], check=True, capture_output=True)

        def cell():
            reading = "--field", field, "--boundary", "periodic"
            winding("predict", flags.model, fields, *reading, "--out", answers)
            found = np.load(answers)
            wrong, trusted = found["charge"] != np.load(fields)["charge"], found["trusted"]
            return " / ".join(f"{100 * x.mean():.1f}" for x in (wrong, trusted, wrong & trusted))

        print("Percent wrong / trusted / both, at 0, 0.4 and 1 times the training noise")
        winding("generate", "--config", config, "--split", "test", "--count", 2000, "--out", fields)
        print("its own test set", "", "", cell(), sep=" | ", flush=True)
        for name, family in families(field).items():
            cells = []
            for share in 0, 0.4, 1:
                x, charge = family(rng, flags.count, size, share * settings["noise"])
                np.savez(fields, x=x, charge=charge)
                cells.append(cell())
            print(name, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
