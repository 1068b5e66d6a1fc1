"""Prepares a function of fixed shapes for being called at every control step."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

TensorFunction = Callable[..., Tensor]


def prepared(function: TensorFunction, examples: Sequence[Tensor]) -> TensorFunction:
    """`function`, warmed up, from CPU tensors to a CPU tensor.

    Where `examples` are on a GPU, its many small kernels are captured in one CUDA graph and launched together.
    """
    function = torch.inference_mode()(function)
    device = examples[0].device
    if device.type != "cuda":
        function(*examples)
        return function

    with torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # Capture needs a warm-up on a side stream.
            for _ in range(3):
                function(*examples)
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph):
            output = function(*examples)

    def replay(*inputs: Tensor) -> Tensor:
        for captured, given in zip(examples, inputs, strict=True):
            captured.copy_(given)
        graph.replay()
        return output.cpu()

    replay.captured = function  # type: ignore[attr-defined]  # The graph reads the tensors that `function` holds.
    return replay
