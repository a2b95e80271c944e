"""The job that every peer does, and the ways in which the peers are tuned for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

LAYERS = ("conv1", "conv2", "dense1", "dense2")
RATE = 1e-3  # of Adam; the dropout share is one half
TEST_STRIDE = 63  # the test loss is that of every 63rd ring


def load_weights(model: Path) -> dict[str, np.ndarray]:
    """The autoencoder's arrays in a model.npz, which has PyTorch's layouts."""
    with np.load(model) as arrays:
        names = [f"{layer}.{part}" for layer in LAYERS for part in ("weight", "bias")]
        return {name: arrays[name] for name in names}


@dataclass(frozen=True)
class Workload:
    device: str  # cpu or gpu
    rings: np.ndarray  # (count, 2, sites)
    weights: dict[str, np.ndarray]
    batches: np.ndarray  # (steps, batch) sample numbers


class Peer(Protocol):
    version: str

    def train(self) -> None:
        """Starts a step on each of the workload's batches."""

    def wait(self) -> None:
        """Returns when every step has finished."""

    def test_loss(self) -> float:
        """With dropout off."""


@dataclass(frozen=True)
class Variant:
    framework: str
    devices: tuple[str, ...] = ("gpu",)
    windows: bool = False  # convolutions as window-times-matrix products
    compiled: bool = False  # PyTorch: torch.compile
    graph: bool = False  # PyTorch: in a CUDA graph. JAX: the whole loop in a command buffer
    unroll: int = 1  # JAX: steps in the scan's body
    flat: bool = False  # JAX: all parameters in one vector, so that Adam is one kernel


BOTH = ("cpu", "gpu")
VARIANTS = {
    "jax-windows": Variant("JAX", BOTH, windows=True),
    "jax-windows-flat": Variant("JAX", ("cpu",), windows=True, flat=True),
    "jax-windows-unrolled": Variant("JAX", windows=True, unroll=10),
    "jax-windows-flat-graph": Variant("JAX", windows=True, flat=True, graph=True, unroll=4),
    "jax-conv-graph": Variant("JAX", graph=True, unroll=4),
    "torch-eager": Variant("PyTorch", BOTH),
    "torch-compiled": Variant("PyTorch", BOTH, compiled=True),
    "torch-graph": Variant("PyTorch", graph=True),
    "torch-compiled-graph": Variant("PyTorch", compiled=True, graph=True),
    "torch-windows-compiled-graph": Variant("PyTorch", windows=True, compiled=True, graph=True),
}
