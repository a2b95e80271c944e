"""Times one peer at one batch size. compare.py starts this, once for each variant.

It prints "ready" after compiling and warming up, waits for a line on standard input, and then
prints its timings as JSON. So several peers can compile at once and still be timed alone.
"""

import argparse
import json
import math
import sys
import time
from pathlib import Path

import numpy as np

from workload import VARIANTS, Peer, Workload, load_weights

REPEATS = 5
SECONDS_PER_REPEAT = 0.15


def make_peer(name: str, work: Workload) -> Peer:
    """Imports only the framework that the variant needs."""
    variant = VARIANTS[name]
    if variant.framework == "JAX":
        from jax_peer import JaxPeer

        return JaxPeer(variant, work)
    from torch_peer import TorchPeer

    return TorchPeer(variant, work)


def shuffled_batches(count: int, batch: int) -> np.ndarray:
    """(steps, batch) sample numbers. Drawing them is not timed, which favours the peers."""
    steps = min(max(21_000 // batch // 20, 1), 30) * 20
    random = np.random.default_rng(0)
    epochs = [random.permutation(count) for _ in range(math.ceil(steps * batch / count))]
    return np.concatenate(epochs)[: steps * batch].reshape(steps, batch)


def seconds_per_call(peer: Peer, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        peer.train()
    peer.wait()
    return (time.perf_counter() - start) / calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", choices=VARIANTS)
    parser.add_argument("--device", choices=["cpu", "gpu"], required=True)
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--data", type=Path, required=True, help="from `winding generate`")
    parser.add_argument("--model", type=Path, required=True, help="a model.npz to start from")
    args = parser.parse_args()

    rings = np.load(args.data)["x"]
    batches = shuffled_batches(len(rings), args.batch)
    peer = make_peer(args.variant, Workload(args.device, rings, load_weights(args.model), batches))
    loss_before = peer.test_loss()
    seconds_per_call(peer, 1)
    print("ready", flush=True)
    sys.stdin.readline()

    calls = math.ceil(SECONDS_PER_REPEAT / seconds_per_call(peer, 1))
    step_seconds = [seconds_per_call(peer, calls) / len(batches) for _ in range(REPEATS)]
    result = {
        "step_seconds": step_seconds,
        "loss_before": loss_before,
        "loss_after": peer.test_loss(),
        "version": peer.version,
    }
    print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
