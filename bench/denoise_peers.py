"""The denoiser's training step in PyTorch and JAX, built from the layer list of a model.npz.

denoise.py starts this once for each variant. It prints its timings as JSON.
"""

import argparse
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from workload import RATE

VARIANTS = (
    "torch-eager",
    "torch-channels-last",
    "torch-compiled",
    "jax-conv",
    "jax-windows",
    "jax-shifts",
)
HIDDEN_SHARE = 0.15
STEPS = 20  # in one call
REPEATS = 5


@dataclass(frozen=True)
class Work:
    variant: str
    layers: list[dict[str, Any]]
    weights: dict[str, np.ndarray]
    fields: np.ndarray  # (count, channels, y, x)
    batches: np.ndarray  # (STEPS, batch) field numbers
    gains: np.ndarray  # (STEPS, batch, 1, y, x); drawing them is not timed, which favours the peers


# A call that trains on every batch and returns the mean loss, and four outputs from before that.
Peer = tuple[Callable[[], float], np.ndarray]


def taps_of(layer: dict[str, Any]) -> tuple[int, list[tuple[int, int]]]:
    """The padding, and where each tap starts in the padded field."""
    size, step = layer["size"][1], layer.get("dilation", [1, 1])[1]
    return size // 2 * step, [(i * step, j * step) for i in range(size) for j in range(size)]


def torch_peer(work: Work) -> Peer:
    import torch
    from torch.nn import functional

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    layout = torch.contiguous_format if work.variant == "torch-eager" else torch.channels_last

    def tensor(array: np.ndarray) -> Any:
        plain = torch.tensor(array)
        return plain.contiguous(memory_format=layout) if array.ndim == 4 else plain

    weights = {name: tensor(array).requires_grad_() for name, array in work.weights.items()}
    fields, gains = tensor(work.fields), torch.tensor(work.gains)
    side = fields.shape[-1]

    def wrapped(x: Any, pad: int) -> Any:  # cheaper than functional.pad's circular mode
        for axis in (2, 3) if pad else ():
            x = torch.cat([x.narrow(axis, side - pad, pad), x, x.narrow(axis, 0, pad)], axis)
        return x

    def forward(x: Any) -> Any:
        for layer in work.layers[1:]:
            if layer["kind"] == "relu":
                x = x.relu_()
            elif layer["kind"] == "blur":
                x = wrapped(x, 1)
                x = x[:, :, :-2] + 2 * x[:, :, 1:-1] + x[:, :, 2:]
                x = (x[..., :-2] + 2 * x[..., 1:-1] + x[..., 2:]) / 16
            elif layer["kind"] == "convolution":
                kernel, bias = (weights[f"{layer['name']}.{part}"] for part in ("weight", "bias"))
                x = functional.conv2d(
                    wrapped(x, taps_of(layer)[0]), kernel, bias, dilation=layer["dilation"]
                )
            elif layer["kind"] == "overlaps":
                pad, taps = taps_of(layer)
                padded = wrapped(x, pad)
                near = torch.stack([padded[:, :, i : i + side, j : j + side] for i, j in taps], 1)
                x = (near * x[:, None]).sum(2).contiguous(memory_format=layout)
            else:
                x = (near * x[:, :, None]).sum(1)
        return x

    def loss_of(batch: Any, gain: Any) -> Any:
        x, hidden = fields.index_select(0, batch), (gain == 0).float()
        errors = ((forward(x * gain) - x) ** 2 * hidden).sum((1, 2, 3))
        return (errors / (hidden.sum((1, 2, 3)) * x.shape[1])).mean()

    loss = torch.compile(loss_of, dynamic=False) if work.variant == "torch-compiled" else loss_of
    adam = torch.optim.Adam(weights.values(), lr=RATE, fused=True)

    def train() -> float:
        total = 0.0
        for batch, gain in zip(torch.tensor(work.batches), gains, strict=True):
            adam.zero_grad(set_to_none=True)
            value = loss(batch, gain)
            value.backward()
            adam.step()
            total += value.item()
        return total / STEPS

    return train, forward(fields[:4]).detach().numpy()


def jax_peer(work: Work) -> Peer:
    import jax
    import jax.numpy as jnp

    from jax_peer import adam

    jax.config.update("jax_platforms", "cpu")
    weights = {name: jnp.asarray(array.T).swapaxes(0, 1) if array.ndim == 4 else jnp.asarray(array)
               for name, array in work.weights.items()}  # fmt: skip
    fields = jnp.asarray(work.fields.transpose(0, 2, 3, 1))
    drawn = jnp.asarray(work.batches), jnp.asarray(work.gains.transpose(0, 1, 3, 4, 2))
    side = fields.shape[1]

    def wrapped(x: Any, pad: int) -> Any:
        return jnp.pad(x, ((0, 0), (pad, pad), (pad, pad), (0, 0)), mode="wrap")

    def shifts(x: Any, layer: dict[str, Any]) -> list[Any]:
        pad, taps = taps_of(layer)
        padded = wrapped(x, pad)
        return [padded[:, i : i + side, j : j + side] for i, j in taps]

    def convolve(x: Any, kernel: Any, layer: dict[str, Any]) -> Any:
        by_tap = kernel.reshape(-1, *kernel.shape[2:])
        if work.variant == "jax-shifts":
            return sum(near @ by_tap[tap] for tap, near in enumerate(shifts(x, layer)))
        if work.variant == "jax-windows":
            return jnp.concatenate(shifts(x, layer), axis=3) @ by_tap.reshape(-1, kernel.shape[3])
        layouts = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(
            wrapped(x, taps_of(layer)[0]), kernel, (1, 1), "VALID", None, layer["dilation"], layouts
        )

    def forward(weights: Any, x: Any) -> Any:
        for layer in work.layers[1:]:
            if layer["kind"] == "relu":
                x = jax.nn.relu(x)
            elif layer["kind"] == "blur":
                binomial = np.outer([1, 2, 1], [1, 2, 1]).ravel().tolist()
                x = sum(w / 16 * s for w, s in zip(binomial, shifts(x, layer), strict=True))
            elif layer["kind"] == "convolution":
                name = layer["name"]
                x = convolve(x, weights[f"{name}.weight"], layer) + weights[f"{name}.bias"]
            elif layer["kind"] == "overlaps":
                near = jnp.stack(shifts(x, layer), axis=4)
                x = sum(near[..., c, :] * x[..., c, None] for c in range(x.shape[3]))
            else:
                x = (near * x[..., None, :]).sum(4)
        return x

    def loss_of(weights: Any, x: Any, gain: Any) -> Any:
        hidden = gain == 0
        errors = ((forward(weights, x * gain) - x) ** 2 * hidden).sum((1, 2, 3))
        return (errors / (hidden.sum((1, 2, 3)) * x.shape[3])).mean()

    @jax.jit
    def steps(state: Any, fields: Any, drawn: Any) -> Any:
        def step(state: Any, draw: Any) -> Any:
            value, gradient = jax.value_and_grad(loss_of)(state[0], fields[draw[0]], draw[1])
            return adam(state, gradient), value

        return jax.lax.scan(step, state, drawn)

    zeros = jax.tree.map(jnp.zeros_like, weights)
    state = (weights, zeros, zeros, jnp.float32(0))

    def train() -> float:
        nonlocal state
        state, values = steps(state, fields, drawn)
        return float(values.mean())

    return train, np.asarray(jax.jit(forward)(weights, fields[:4])).transpose(0, 3, 1, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", choices=VARIANTS)
    parser.add_argument("model", type=Path, help="a model.npz to start from")
    parser.add_argument("fields", type=Path, help="a .npy file of fields in the standard form")
    parser.add_argument("batch", type=int)
    args = parser.parse_args()

    model, fields = np.load(args.model), np.load(args.fields)
    layers = json.loads(model["layers"].astype(str).item())["network"]["layers"]
    weights = {name: model[name] for name in model if name.endswith((".weight", ".bias"))}
    random = np.random.default_rng(0)
    batches = random.integers(len(fields), size=(STEPS, args.batch))
    visible = random.random((STEPS, args.batch, 1, *fields.shape[2:])) >= HIDDEN_SHARE
    gains = (visible / math.sqrt(1 - HIDDEN_SHARE)).astype(np.float32)
    work = Work(args.variant, layers, weights, fields, batches, gains)
    train, output = (torch_peer if args.variant.startswith("torch") else jax_peer)(work)

    losses, fastest = [train()], math.inf
    for _ in range(REPEATS):
        start = time.perf_counter()
        losses.append(train())
        fastest = min(fastest, (time.perf_counter() - start) / STEPS)
    print(json.dumps({"seconds": fastest, "losses": losses, "output": output.tolist()}))


if __name__ == "__main__":
    main()
