"""The operators in `torch.ops.anyroc`, which only compiled graphs call."""

import functools
from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch._inductor import ir, lowering
from torch._inductor.select_algorithm import extern_kernels
from torch._inductor.virtualized import V

from anyroc.torch.choice import Chooser
from anyroc.torch.operator import Operator
from anyroc.torch.operators import attention, convolution, matmul
from anyroc.torch.operators.composite import aten_operator

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda x: x,
    "relu": F.relu,
    "relu6": F.relu6,
    "gelu": F.gelu,
    "gelu_tanh": functools.partial(F.gelu, approximate="tanh"),
    "silu": F.silu,
}

_library = torch.library.Library("anyroc", "DEF")


class Custom(NamedTuple):
    target: Any
    operator: Operator


def _lower(name: str, fallback: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Inductor's code calls the router itself, since the dispatcher would take longer than the launch."""
    known = len(V.graph.operations)
    results = fallback(*args, **kwargs)
    for kernel in V.graph.operations[known:]:
        if isinstance(kernel, ir.FallbackKernel) and kernel.python_kernel_name == f"torch.ops.anyroc.{name}.default":
            kernel.python_kernel_name = f"extern_kernels.anyroc_{name}_{kernel.get_device().type}"
    return results


def define(name: str, schema: str, operator: Operator, theirs: Callable[..., Any], constraint: Any) -> Custom:
    """`theirs` runs where the library refuses a call. The choice has been made when the graph was compiled."""
    _library.define(name + schema)
    operator = replace(operator, name=f"compiled {operator.name}")
    torch.library.register_fake(f"anyroc::{name}", operator.results or theirs, lib=_library)
    for kind in ("cpu", "cuda"):
        router = Chooser(operator, kind, theirs, is_forced=True).router
        _library.impl(name, router, kind.upper())
        setattr(extern_kernels, f"anyroc_{name}_{kind}", router)
    target = getattr(torch.ops.anyroc, name).default
    lowering.make_fallback(target, constraint, warn=False)
    lowering.lowerings[target] = functools.partial(_lower, name, lowering.lowerings[target])
    return Custom(target, operator)


def _finish(y: Tensor, product: Tensor, residual: Tensor | None, activation: str) -> Tensor:
    return y.copy_(ACTIVATIONS[activation](product if residual is None else product + residual))


def memory_format(rank: int, is_channels_last: bool) -> torch.memory_format:
    formats = {4: torch.channels_last, 5: torch.channels_last_3d} if is_channels_last else {}
    return formats.get(rank, torch.contiguous_format)


def _convolution_result(x: Tensor, w: Tensor, _: object, __: object, ___: str, *settings: Any) -> Tensor:
    stride, padding, dilation, is_transposed, output_padding, groups, is_channels_last, _ = settings
    lengths = [
        (length - 1) * step - 2 * pad + gap * (taps - 1) + extra + 1
        if is_transposed
        else (length + 2 * pad - gap * (taps - 1) - 1) // step + 1
        for length, taps, step, pad, gap, extra in zip(
            x.shape[2:], w.shape[2:], stride, padding, dilation, output_padding
        )
    ]
    shape = x.shape[0], w.shape[1] * groups if is_transposed else w.shape[0], *lengths
    return torch.empty(shape, dtype=x.dtype, device=x.device, memory_format=memory_format(x.dim(), is_channels_last))


def _convolution(x: Tensor, w: Tensor, bias: Any, residual: Any, activation: str, *settings: Any) -> Tensor:
    y = _convolution_result(x, w, bias, residual, activation, *settings)
    return _finish(y, torch.convolution(x, w, bias, *settings[:6]), residual, activation)


def _is_constant(w: Any) -> bool:
    """Inductor may hand over a copy of a frozen weight, in a buffer that it reuses."""
    return w.get_name() in V.graph.constants


def _in_result_layout(_: object, x: Any, w: Any, bias: Any, residual: Any, *rest: Any) -> Any:
    rank = len(x.get_size())
    order = [rank - 1, 0, *range(rank - 2, 0, -1)] if rest[-2] else list(range(rank - 1, -1, -1))
    x, w, residual = (one and ir.ExternKernel.require_stride_order(one, order) for one in (x, w, residual))
    return (
        x,
        w,
        bias and ir.ExternKernel.require_contiguous(bias),
        residual,
        *rest[:-1],
        rest[-1] and _is_constant(w),
    ), {}


CONVOLUTION = define(
    "convolution",
    "(Tensor x, Tensor w, Tensor? bias, Tensor? residual, str activation, int[] stride, int[] padding, int[] dilation, "
    "bool transposed, int[] output_padding, int groups, bool channels_last, bool frozen) -> Tensor",
    Operator("convolution", convolution.fused, family="conv", results=_convolution_result),
    _convolution,
    _in_result_layout,
)


def _matmul_result(a: Tensor, b: Tensor, *_: Any) -> Tensor:
    return a.new_empty((*a.shape[:-1], b.shape[-1]))


def _matmul(a: Tensor, b: Tensor, bias: Tensor | None, residual: Tensor | None, activation: str, _: bool) -> Tensor:
    return _finish(_matmul_result(a, b), a @ b if bias is None else a @ b + bias, residual, activation)


def _with_dense_residual(node: Any, *args: Any) -> Any:
    (a, b, bias, _, activation), _ = lowering.constrain_to_fx_strides(node, *args[:3], None, args[4])
    residual = args[3] and ir.ExternKernel.require_contiguous(args[3])
    return (a, b, bias, residual, activation, args[5] and _is_constant(b)), {}


MATMUL = define(
    "matmul",
    "(Tensor a, Tensor b, Tensor? bias, Tensor? residual, str activation, bool frozen) -> Tensor",
    Operator("matmul", matmul.fused, family="matmul", results=_matmul_result, favoured=(torch.float32,)),
    _matmul,
    _with_dense_residual,
)


def _mirror(operator: Operator) -> Custom:
    """One of PyTorch's operators under our name, with its schema, its fake kernel and Inductor's layouts for it."""
    original = aten_operator(operator.name)
    constraint = lowering.maybe_layout_constraints(original) or lowering.constrain_to_fx_strides

    def constrain(node: Any, *args: Any, **kwargs: Any) -> Any:
        disguised = SimpleNamespace(target=original, args=node.args, kwargs=node.kwargs, meta=node.meta)
        return constraint(disguised, *args, **kwargs)

    schema = str(original._schema)
    return define(operator.name.lstrip("_"), schema[schema.index("(") :], operator, original, constrain)


MIRRORS = {aten_operator(one.name): _mirror(one) for one in (convolution.OPERATORS[1], *attention.OPERATORS)}
