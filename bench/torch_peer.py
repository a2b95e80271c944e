"""The autoencoder's training in PyTorch: eager, compiled, or in a CUDA graph."""

import os
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from workload import RATE, TEST_STRIDE, Variant, Workload

Weights = dict[str, Tensor]

STEPS_PER_GRAPH = 20


def features(weights: Weights, rings: Tensor, windows: bool = False) -> Tensor:
    x = rings
    for layer, pool in (("conv1", 2), ("conv2", 4)):
        kernel, bias = weights[f"{layer}.weight"], weights[f"{layer}.bias"]
        width, sites = kernel.shape[2], x.shape[2]
        x = functional.pad(x, ((width - 1) // 2, width // 2))
        if windows:  # products and a sum, which the compiler fuses with their neighbours
            taps = torch.stack([x[:, :, tap : tap + sites] for tap in range(width)], dim=2)
            x = (taps[:, None] * kernel[..., None]).sum(dim=(2, 3)) + bias[:, None]
        else:
            x = functional.conv1d(x, kernel, bias)
        x = functional.max_pool1d(x, pool).relu()  # the ReLU commutes with the pool
    return x


def reconstruction(
    weights: Weights, rings: Tensor, dropout: float = 0, windows: bool = False
) -> Tensor:
    x = features(weights, rings, windows).flatten(1)
    x = functional.linear(x, weights["dense1.weight"], weights["dense1.bias"])
    x = functional.dropout(x, dropout).relu()
    return functional.linear(x, weights["dense2.weight"], weights["dense2.bias"]).view_as(rings)


class TorchPeer:
    version: str = str(torch.__version__)

    def __init__(self, variant: Variant, work: Workload) -> None:
        self.on_gpu = work.device == "gpu"
        device = "cuda" if self.on_gpu else "cpu"
        torch.set_num_threads(1 if self.on_gpu else len(os.sched_getaffinity(0)))
        torch.set_flush_denormal(True)
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True

        self.variant = variant
        self.rings = torch.tensor(work.rings, device=device)
        self.batches = torch.tensor(work.batches, device=device)
        self.weights = {
            name: torch.tensor(array, device=device, requires_grad=True)
            for name, array in work.weights.items()
        }
        self.adam = torch.optim.Adam(
            self.weights.values(), lr=RATE, fused=True, capturable=variant.graph
        )
        self.loss: Callable[[Tensor], Tensor] = self.batch_loss
        if variant.compiled:
            self.loss = torch.compile(self.batch_loss, fullgraph=True, dynamic=False)
        self.graph: torch.cuda.CUDAGraph | None = None
        self.graph_batches = self.batches[:STEPS_PER_GRAPH].clone()

    def batch_loss(self, batch: Tensor) -> Tensor:
        rings = self.rings.index_select(0, batch)
        output = reconstruction(self.weights, rings, 0.5, self.variant.windows)
        return functional.mse_loss(output, rings)

    def take_steps(self, batches: Tensor) -> None:
        for batch in batches:
            self.adam.zero_grad(set_to_none=True)
            self.loss(batch).backward()
            self.adam.step()

    def capture(self) -> torch.cuda.CUDAGraph:
        # Compiling and choosing algorithms must come before the capture, on a side stream.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self.take_steps(self.graph_batches[:3])
        torch.cuda.synchronize()
        self.adam.zero_grad(set_to_none=True)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.take_steps(self.graph_batches)
        return graph

    def train(self) -> None:
        if not self.variant.graph:
            self.take_steps(self.batches)
            return
        if self.graph is None:
            self.graph = self.capture()
        for batches in self.batches.split(STEPS_PER_GRAPH):
            self.graph_batches.copy_(batches)
            self.graph.replay()

    def wait(self) -> None:
        if self.on_gpu:
            torch.cuda.synchronize()

    def test_loss(self) -> float:
        rings = self.rings[::TEST_STRIDE]
        with torch.no_grad():
            output = reconstruction(self.weights, rings, windows=self.variant.windows)
            return float(functional.mse_loss(output, rings))
