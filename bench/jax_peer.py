"""The autoencoder's training in JAX, with many steps in one lax.scan."""

import os
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.flatten_util import ravel_pytree

from workload import RATE, TEST_STRIDE, Variant, Workload

Weights = dict[str, Array]
State = tuple[Any, Any, Any, Array]  # parameters, Adam's two moments, steps done

GRAPH_FLAGS = "--xla_gpu_enable_command_buffer=+WHILE,+CONDITIONAL --xla_gpu_graph_min_graph_size=1"


def sites_first(weights: dict[str, Any], sites: int) -> Weights:
    """Reorders PyTorch's layouts for activations of shape (batch, site, channel)."""
    filters = len(weights["conv2.bias"])
    hidden = len(weights["dense1.bias"])
    dense1 = weights["dense1.weight"].reshape(hidden, filters, -1).T
    dense2 = weights["dense2.weight"].reshape(2, sites, hidden).T
    reordered = weights | {
        "conv1.weight": weights["conv1.weight"].T,
        "conv2.weight": weights["conv2.weight"].T,
        "dense1.weight": dense1.reshape(-1, hidden),
        "dense2.weight": dense2.reshape(hidden, -1),
        "dense2.bias": weights["dense2.bias"].reshape(2, sites).T.ravel(),
    }
    return {name: jnp.asarray(array) for name, array in reordered.items()}


def convolve(x: Array, kernel: Array, windows: bool) -> Array:
    width, _, filters = kernel.shape
    if not windows:
        layouts = ("NWC", "WIO", "NWC")
        return lax.conv_general_dilated(x, kernel, (1,), "SAME", dimension_numbers=layouts)
    padded = jnp.pad(x, ((0, 0), ((width - 1) // 2, width // 2), (0, 0)))
    taps = [padded[:, tap : tap + x.shape[1]] for tap in range(width)]
    return jnp.concatenate(taps, axis=2) @ kernel.reshape(-1, filters)


def loss_of(weights: Weights, rings: Array, mask: Array | float, windows: bool) -> Array:
    x = rings
    for layer, pool in (("conv1", 2), ("conv2", 4)):
        x = convolve(x, weights[f"{layer}.weight"], windows)
        # The bias and the ReLU commute with the pool, and cost less after it.
        x = x.reshape(len(x), -1, pool, x.shape[2]).max(axis=2)
        x = jax.nn.relu(x + weights[f"{layer}.bias"])
    x = x.reshape(len(x), -1) @ weights["dense1.weight"] + weights["dense1.bias"]
    x = jax.nn.relu(x * mask) @ weights["dense2.weight"] + weights["dense2.bias"]
    return jnp.mean((x - rings.reshape(x.shape)) ** 2)


def dropout_mask(bits: Array) -> Array:
    """One random bit for each unit, which is far cheaper than jax.random.bernoulli."""
    kept = (bits[:, :, None] >> jnp.arange(32, dtype=jnp.uint32)) & 1
    return 2 * kept.reshape(len(bits), -1).astype(jnp.float32)


def adam(state: State, gradient: Any) -> State:
    parameters, mean, square, done = state
    done += 1
    step_size = RATE / (1 - 0.9**done)
    root_scale = lax.rsqrt(1 - 0.999**done)
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
    square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, gradient)
    parameters = jax.tree.map(
        lambda p, m, v: p - step_size * m / (jnp.sqrt(v) * root_scale + 1e-8),
        parameters,
        mean,
        square,
    )
    return parameters, mean, square, done


class JaxPeer:
    version: str = jax.__version__

    def __init__(self, variant: Variant, work: Workload) -> None:
        # XLA reads these when the first array is made.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        if variant.graph:
            os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {GRAPH_FLAGS}".strip()
        jax.config.update("jax_platforms", "cuda" if work.device == "gpu" else "cpu")
        jax.config.update("jax_default_matmul_precision", "highest")

        weights = sites_first(work.weights, work.rings.shape[2])
        vector, unravel = ravel_pytree(weights)
        parameters = vector if variant.flat else weights
        words = len(weights["dense1.bias"]) // 32

        def loss(parameters: Any, rings: Array, mask: Array | float) -> Array:
            named = unravel(parameters) if variant.flat else parameters
            return loss_of(named, rings, mask, variant.windows)

        def train(state: State, rings: Array, batches: Array) -> tuple[State, Array]:
            def step(state: State, drawn: tuple[Array, Array]) -> tuple[State, Array]:
                batch = rings.at[drawn[0]].get(mode="promise_in_bounds")
                value, gradient = jax.value_and_grad(loss)(state[0], batch, dropout_mask(drawn[1]))
                return adam(state, gradient), value

            key = jax.random.key(state[3].astype(jnp.int32))
            bits = jax.random.bits(key, (*batches.shape, words), jnp.uint32)
            return lax.scan(step, state, (batches, bits), unroll=variant.unroll)

        zeros = [jax.tree.map(jnp.zeros_like, parameters) for _ in range(2)]
        self.state: State = (parameters, zeros[0], zeros[1], jnp.float32(0))
        self.rings = jnp.asarray(work.rings.transpose(0, 2, 1).copy())
        self.batches = jnp.asarray(work.batches, dtype=jnp.int32)
        self.scan = jax.jit(train, donate_argnums=0)
        self.loss = jax.jit(lambda parameters, rings: loss(parameters, rings[::TEST_STRIDE], 1.0))

    def train(self) -> None:
        self.state, _ = self.scan(self.state, self.rings, self.batches)

    def wait(self) -> None:
        jax.block_until_ready(self.state)

    def test_loss(self) -> float:
        return float(self.loss(self.state[0], self.rings))
