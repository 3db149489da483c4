"""A linear layer with an epilogue, through hipBLASLt. On a GPU the same calls also go to cuBLASLt."""

import ctypes as C
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from benches.case import Case
from benches.library import ONE, ZERO, Call, Library
from benches.workload import Row

# Both libraries have these numbers.
DATA_TYPE = {torch.float32: 0, torch.float16: 2, torch.bfloat16: 14, torch.float8_e4m3fn: 28}
EPILOGUE = {"bias": 4, "residual": 4, "relu": 6, "gelu": 36}
WORKSPACE_BYTES = 32 << 20

ACTIVATION: dict[str, Callable[[Tensor], Tensor]] = {"relu": F.relu, "gelu": lambda x: F.gelu(x, approximate="tanh")}


@dataclass
class Dialect:
    bind: Callable[..., Call]
    compute_f32: int
    transpose: int
    attributes: tuple[int, ...]  # TRANSA, EPILOGUE, BIAS_POINTER and the scales of A and B

    def create(self, name: str, *args: object) -> C.c_void_p:
        self.bind(name, C.byref(made := C.c_void_p()), *args)()
        return made

    def operand(self, t: Tensor) -> tuple[Tensor, C.c_void_p]:
        rows, columns = C.c_int64(t.shape[1]), C.c_int64(t.shape[0])
        return t, self.create("MatrixLayoutCreate", DATA_TYPE[t.dtype], rows, columns, rows)

    def matmul(self, epilogue: str, matrices: list[Tensor], pointers: list[Tensor]) -> Call:
        desc = self.create("MatmulDescCreate", self.compute_f32, DATA_TYPE[torch.float32])
        numbers = C.c_int(self.transpose), C.c_int(EPILOGUE[epilogue])
        for name, value in zip(
            self.attributes, [*numbers, *(C.c_void_p(t.data_ptr()) for t in pointers)], strict=False
        ):
            self.bind("MatmulDescSetAttribute", desc, name, C.byref(value), C.c_size_t(C.sizeof(value)))()
        a, b, c, d = map(self.operand, matrices)
        workspace = torch.empty(WORKSPACE_BYTES, dtype=torch.uint8, device=matrices[0].device)
        beta, rest = ONE if epilogue == "residual" else ZERO, (None, workspace, C.c_size_t(WORKSPACE_BYTES), None)
        return self.bind("Matmul", self.create("Create"), desc, ONE, *a, *b, beta, *c, *d, *rest)


def hipblaslt(lib: Library) -> Dialect:
    return Dialect(lambda name, *args: lib.bind(f"hipblasLt{name}", *args), 2, 112, (0, 2, 3, 5, 6))


def cublaslt() -> Dialect:
    """PyTorch has loaded it."""
    dll = C.CDLL(f"libcublasLt.so.{str(torch.version.cuda).split('.')[0]}")

    def bind(name: str, *args: object) -> Call:
        function = getattr(dll, f"cublasLt{name}")
        raw = [C.c_void_p(a.data_ptr()) if isinstance(a, Tensor) else a for a in args]

        def call(_keep_alive: object = args) -> None:
            if status := function(*raw):
                raise RuntimeError(f"cublasLt{name} returned {status}")

        return call

    return Dialect(bind, 68, 1, (3, 7, 8, 17, 18))


def matmul(row: Row) -> Case:
    """`m` outputs for each of `n` samples of `k` inputs. A variant such as bf16-fp8 has scaled E4M3 inputs."""
    (m, n, k), epilogue, is_fp8 = map(row.number, "mnk"), row.direction, row.variant.endswith("fp8")
    weights, x, bias, residual, y = (
        row.random(m, k),
        row.random(n, k),
        row.random(m),
        row.random(n, m),
        row.random(n, m),
    )
    a, b = (t.to(torch.float8_e4m3fn) if is_fp8 else t for t in (weights, x))
    scales = [torch.tensor(0.125, device=row.device)] * 2 * is_fp8
    addend = residual if epilogue == "residual" else None

    def finish(product: Tensor) -> Tensor:
        return product + addend if addend is not None else ACTIVATION.get(epilogue, lambda same: same)(product)

    def peer() -> Tensor:
        if is_fp8:
            return finish(torch._scaled_mm(b, a.T, scales[0], scales[1], bias, out_dtype=row.dtype))
        if epilogue in ACTIVATION and x.is_cuda:
            return torch._addmm_activation(bias, b, a.T, use_gelu=epilogue == "gelu")
        return finish(torch.addmm(bias, b, a.T))

    def through(dialect: Dialect) -> Call:
        return dialect.matmul(epilogue, [a, b, y if addend is None else addend, y], [bias, *scales])

    return Case(
        inputs=[weights, x, bias, *([] if addend is None else [addend])],
        outputs=[y],
        ours=lambda lib: through(hipblaslt(lib)),
        peer=peer,
        exact=lambda: finish(torch.addmm(bias.double(), b.double(), a.double().T, alpha=1 / 64 if is_fp8 else 1)),
        other_peers=[through(cublaslt())] if x.is_cuda else [],
        after_draw=[lambda: (a.copy_(weights), b.copy_(x))],
        flops=2 * m * n * k,
        least_bytes=a.nbytes + b.nbytes + y.nbytes * (1 + (addend is not None)),
    )
