"""2-D pooling: `fwd`, `train` (forward, keeping the argmax) and `bwd`."""

import ctypes as C

import torch
import torch.nn.functional as F
from torch import Tensor

from benches.case import Case
from benches.library import ONE, ZERO, Call, Library
from benches.workload import Row

aten = torch.ops.aten
MODES = {"max": 0, "average": 2}


class Pool:
    """A square window. The average counts padding, as PyTorch's does."""

    def __init__(self, mode: str, window: int, stride: int, pad: int) -> None:
        self.mode, self.is_max = MODES[mode], mode == "max"
        self.window, self.stride, self.pad = [window] * 2, [stride] * 2, [pad] * 2
        self.for_torch = self.window, self.stride, self.pad

    def __call__(self, x: Tensor) -> Tensor:
        return F.max_pool2d(x, *self.for_torch) if self.is_max else F.avg_pool2d(x, *self.for_torch)

    def describe(self, lib: Library) -> C.c_void_p:
        desc = lib.create("miopenCreatePoolingDescriptor")
        geometry = *self.window, *self.pad, *self.stride
        lib.call("miopenSet2dPoolingDescriptor", desc, self.mode, *geometry)
        return desc

    def workspace(self, lib: Library, y: Tensor) -> Tensor:
        size = C.c_size_t()
        query = self.describe(lib), lib.describe(y), C.byref(size)
        lib.call("miopenPoolingGetWorkSpaceSizeV2", *query)
        return torch.empty(size.value, dtype=torch.uint8, device=y.device)

    def forward(self, lib: Library, x: Tensor, y: Tensor, workspace: Tensor | None = None) -> Call:
        return lib.bind(
            "miopenPoolingForward",
            *(lib.miopen, self.describe(lib), ONE, *lib.operands(x), ZERO, *lib.operands(y)),
            C.c_bool(workspace is not None),
            *(workspace, C.c_size_t(0 if workspace is None else workspace.nbytes)),
        )


def pooling(row: Row) -> Case:
    pool = Pool(row.settings["mode"], row.number("window"), row.number("stride"), row.number("pad", 0))
    x = row.random(*row.numbers("shape"))
    y = pool(x)
    peer_indices = torch.empty_like(y, dtype=torch.int64)
    keeps_indices = pool.is_max and row.direction != "fwd"
    index_traffic = [torch.empty_like(y, dtype=torch.uint8)] if keeps_indices else []

    # PyTorch has faster ways to average a whole image than its pooling kernels.
    is_global = not pool.is_max and list(x.shape[2:]) == pool.window and not any(pool.pad)

    def peer_forward() -> Tensor:
        if pool.is_max:
            return aten.max_pool2d_with_indices.out(x, *pool.for_torch, out=y, indices=peer_indices)[0]
        return aten.avg_pool2d.out(x, *pool.for_torch, out=y)

    def forward(lib: Library) -> Call:
        return pool.forward(lib, x, y, pool.workspace(lib, y) if keeps_indices else None)

    if row.direction != "bwd":
        return Case(
            inputs=[x],
            outputs=[y],
            ours=forward,
            peer=peer_forward,
            exact=lambda: pool(x.double()),
            other_peers=[lambda: torch.mean(x, (2, 3), True, out=y)] if is_global else [],
            other_traffic=index_traffic,
        )

    # x only decides the argmax: the backward pass need not read it, so it is not an input.
    dy, dx = torch.randn_like(y), torch.empty_like(x)
    after_draw: list[Call] = [x.normal_, peer_forward]

    def backward(lib: Library) -> Call:
        workspace = pool.workspace(lib, y)
        after_draw.append(pool.forward(lib, x, y, workspace))
        operands = ONE, *lib.operands(y, dy, x), ZERO, *lib.operands(dx), workspace
        return lib.bind("miopenPoolingBackward", lib.miopen, pool.describe(lib), *operands)

    def peer_backward(dy: Tensor, x: Tensor, dx: Tensor) -> Tensor:
        if pool.is_max:
            function = aten.max_pool2d_with_indices_backward.grad_input
            return function(dy, x, *pool.for_torch, [1, 1], False, peer_indices, grad_input=dx)
        function = aten.avg_pool2d_backward.grad_input
        return function(dy, x, *pool.for_torch, False, True, None, grad_input=dx)

    return Case(
        inputs=[dy],
        outputs=[dx],
        ours=backward,
        peer=lambda: peer_backward(dy, x, dx),
        exact=lambda: peer_backward(dy.double(), x.double(), dx.double()),
        other_peers=[lambda: torch.div(dy.expand_as(dx), x[0, 0].numel(), out=dx)] if is_global else [],
        after_draw=after_draw,
        other_traffic=index_traffic,
    )
