"""PyTorch's own OpInfo and ModuleInfo samples, error inputs and gradient checks, with anyroc forced on."""

import functools
from collections.abc import Callable
from fnmatch import fnmatch
from itertools import product
from typing import Any

import pytest
import torch
from support import compare, copied, ran, some, tensors
from torch import Tensor
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_modules import module_db
from torch.utils._pytree import tree_flatten, tree_unflatten

import anyroc.torch

CONVOLUTION = "convolution", "convolution_backward"
BATCH_NORM = "*_batch_norm", "*_batch_norm_backward"
LAYER_NORM = "native_layer_norm", "native_layer_norm_backward"
GROUP_NORM = "native_group_norm", "native_group_norm_backward"
ATTENTION = "_scaled_dot_product_*", "_scaled_dot_product_*_backward"


def both(name: str, suffix: str = "_backward") -> tuple[str, str]:
    return name, name + suffix


def shortcut(name: str) -> tuple[str, str]:
    return both(name, " backward")


CONVOLUTIONS = [f"conv{kind}{rank}d" for kind in ("", "_transpose") for rank in (1, 2, 3)]

# Each OpInfo, with the operators that must have run on anyroc by the end of its samples.
OPERATORS: dict[str, tuple[str, ...]] = {
    **{f"nn.functional.{name}": (*CONVOLUTION, *shortcut(name)) for name in CONVOLUTIONS},
    **{name: (name,) for name in ("mm", "bmm", "mv", "addmm", "baddbmm", "addmv")},
    "matmul": ("mm", "bmm"),
    "nn.functional.linear": ("addmm", "mm", *shortcut("linear")),
    "native_batch_norm": BATCH_NORM,
    "nn.functional.batch_norm": (*BATCH_NORM, "batch_norm"),
    "nn.functional.instance_norm": BATCH_NORM,
    "native_layer_norm": LAYER_NORM,
    "nn.functional.layer_norm": (*LAYER_NORM, *shortcut("layer_norm")),
    "nn.functional.group_norm": (*GROUP_NORM, *shortcut("group_norm")),
    "nn.functional.rms_norm": ("*rms_norm", *shortcut("rms_norm")),
    **{f"nn.functional.max_pool{rank}d": both(f"max_pool{max(rank, 2)}d_with_indices") for rank in (1, 2, 3)},
    **{f"nn.functional.avg_pool{rank}d": both(f"avg_pool{max(rank, 2)}d") for rank in (1, 2, 3)},
    **{f"nn.functional.adaptive_max_pool{rank}d": both(f"adaptive_max_pool{max(rank, 2)}d") for rank in (1, 2, 3)},
    **{f"nn.functional.adaptive_avg_pool{rank}d": (f"_adaptive_avg_pool{rank}d",) for rank in (2, 3)},
    "softmax": both("_softmax", "_backward_data"),
    "log_softmax": both("_log_softmax", "_backward_data"),
    "nn.functional.scaled_dot_product_attention": (*ATTENTION, *shortcut("scaled_dot_product_attention")),
    "nn.functional.ctc_loss": ("ctc_loss.*",),
    "clone": ("clone",),
    "contiguous": ("clone",),
}

MODULES: dict[str, tuple[str, ...]] = {
    **{f"nn.Conv{kind}{rank}d": CONVOLUTION for kind in ("", "Transpose") for rank in (1, 2, 3)},
    **{f"nn.{kind}Norm{rank}d": BATCH_NORM for kind in ("Batch", "Instance") for rank in (1, 2, 3)},
    "nn.Linear": ("addmm", "mm"),
    "nn.LayerNorm": LAYER_NORM,
    "nn.GroupNorm": GROUP_NORM,
    "nn.RMSNorm": ("*rms_norm",),
    **{f"nn.MaxPool{rank}d": both(f"max_pool{max(rank, 2)}d_with_indices") for rank in (1, 2, 3)},
    **{f"nn.AvgPool{rank}d": both(f"avg_pool{max(rank, 2)}d") for rank in (1, 2, 3)},
    # Few of their samples have windows of one size.
    **{f"nn.Adaptive{kind}Pool{rank}d": () for kind in ("Max", "Avg") for rank in (1, 2, 3)},
    "nn.Softmax": both("_softmax", "_backward_data"),
    "nn.LogSoftmax": both("_log_softmax", "_backward_data"),
    "nn.MultiheadAttention": ("bmm", "_softmax"),
    "nn.TransformerEncoderLayer": (*LAYER_NORM, "addmm"),
    "nn.RNN": ("rnn_*.input",),
    "nn.LSTM": ("lstm.input",),
    "nn.GRU": ("gru.input",),
    "nn.CTCLoss": ("ctc_loss.*",),
}

# These have backward passes of our own, so every run checks their gradients.
OWN_BACKWARD = "nn.RNN", "nn.LSTM", "nn.GRU", "nn.RMSNorm"

OP_INFOS = {info.full_name: info for info in op_db}
MODULE_INFOS = {info.name: info for info in module_db}
# Enough for each operator above to run. Most have fewer.
SAMPLES = 24
DTYPES = [torch.float32, torch.bfloat16, torch.float16]


def assert_ran(patterns: tuple[str, ...]) -> None:
    missing = [pattern for pattern in patterns if not any(fnmatch(name, pattern) for name in ran())]
    assert not missing, anyroc.torch.counts()


def samples_of(name: str, device: str, dtype: torch.dtype, is_extended: bool = True) -> list[Any]:
    """The extended samples include overlapping tensors, which a gradient check cannot take."""
    info = OP_INFOS[name]
    if dtype not in info.supported_dtypes(device):
        pytest.skip(f"PyTorch has no {name} in {dtype}")
    has_gradients = dtype in info.supported_backward_dtypes(device)
    return list(
        (info.reference_inputs if is_extended else info.sample_inputs)(device, dtype, requires_grad=has_gradients)
    )


def call_of(name: str) -> Callable[..., Any]:
    return lambda first, args, kwargs: OP_INFOS[name](first, *args, **kwargs)


def _without_dropout(sample: Any) -> dict[str, Any]:
    """Attention's masks are not PyTorch's, so only the gradient checks and `test_attentions_dropout` can judge them."""
    return {name: value for name, value in sample.kwargs.items() if name != "dropout_p"}


def check_gradients(function: Callable[..., Any], args: Any, is_twice: bool, **options: bool) -> None:
    flat, shape = tree_flatten(copied(args))
    places = [at for at, leaf in enumerate(flat) if isinstance(leaf, Tensor) and leaf.requires_grad]

    def of_leaves(*leaves: Tensor) -> tuple[Tensor, ...]:
        torch.manual_seed(1)
        given = dict(zip(places, leaves))
        return tuple(tensors(function(*tree_unflatten([given.get(at, one) for at, one in enumerate(flat)], shape))))

    with anyroc.torch.enabled(force=True):
        leaves = [flat[at] for at in places]
        torch.autograd.gradcheck(of_leaves, leaves, fast_mode=True, nondet_tol=1e-12, **options)
        if is_twice:
            torch.autograd.gradgradcheck(of_leaves, leaves, fast_mode=True, nondet_tol=1e-12)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", OPERATORS)
def test_operator(name: str, device: str, dtype: torch.dtype) -> None:
    # Attention's scores reach 100 here, so one rounding decides either side's error. This is its OpInfo's tolerance.
    atol = 5e-5 if "attention" in name else 0
    for sample in some(samples_of(name, device, dtype), SAMPLES):
        for variant in (sample, sample.noncontiguous()) if dtype == torch.float32 else (sample,):
            compare(call_of(name), variant.input, variant.args, _without_dropout(variant), label=variant, atol=atol)
    assert_ran(OPERATORS[name])


@pytest.mark.parametrize("name", OPERATORS)
def test_operator_gradients(name: str, device: str) -> None:
    info = OP_INFOS[name]

    def function(first: Tensor, args: Any, kwargs: Any) -> Any:
        # PyTorch's gradient of CTC holds only behind a log-softmax, and the norms' saved statistics have none.
        results = info(first.log_softmax(-1) if "ctc" in name else first, *args, **kwargs)
        return results[0] if name.startswith("native") else results

    # Nor have its fused attention and its CTC a second derivative.
    is_twice = info.supports_gradgrad and "attention" not in name and "ctc" not in name
    # Its second derivative of a layer norm with a bias and no weight is wrong, as its OpInfo notes.
    is_twice &= name != "native_layer_norm"
    options = {"check_batched_grad": info.check_batched_grad and "attention" not in name}
    for sample in some(samples_of(name, device, torch.float64, is_extended=False), 4):
        args = sample.input, sample.args, sample.kwargs
        compare(function, *args[:2], _without_dropout(sample), label=sample)
        check_gradients(function, args, is_twice, check_forward_ad=info.supports_forward_ad, **options)


@pytest.mark.parametrize("name", [name for name in OPERATORS if OP_INFOS[name].error_inputs_func])
def test_operator_errors(name: str, device: str) -> None:
    def outcome(sample: Any) -> object:
        try:
            OP_INFOS[name](sample.input, *sample.args, **sample.kwargs)
        except Exception as error:  # noqa: BLE001
            return type(error), str(error)
        return None

    for error in OP_INFOS[name].error_inputs(device):
        expected = outcome(error.sample_input)
        with anyroc.torch.enabled(force=True):
            assert [outcome(error.sample_input) for _ in range(2)] == [expected] * 2


def module_calls(name: str, device: str, dtype: torch.dtype, trains: bool, count: int) -> list[tuple[Any, Any]]:
    """Each sample as a function of its parameters, buffers and inputs, and those."""
    info, found = MODULE_INFOS[name], []
    for sample in some(info.module_inputs_func(info, device, dtype, requires_grad=trains, training=trains), count):
        made, given = sample.constructor_input, sample.forward_input
        module = info.module_cls(*made.args, **made.kwargs).to(device, dtype).train(trains).requires_grad_(trains)
        if name == "nn.CTCLoss":
            module.register_forward_pre_hook(lambda _, args: (args[0].log_softmax(-1), *args[1:]))
        state = dict(module.named_parameters()) | dict(module.named_buffers())
        found.append((functools.partial(torch.func.functional_call, module), (state, given.args, given.kwargs)))
    return found


@pytest.mark.parametrize(
    ("name", "dtype"),
    [*product(MODULES, DTYPES[:1]), *some(product(MODULES, DTYPES[1:]), 4)],
    ids=str,
)
def test_module(name: str, device: str, dtype: torch.dtype) -> None:
    if dtype.itemsize == 2 and (name == "nn.CTCLoss" or (name, device) == ("nn.AvgPool3d", "cpu")):
        pytest.skip(f"PyTorch has no {name} in {dtype}")
    for trains in (True, False):
        for function, args in module_calls(name, device, dtype, trains, SAMPLES):
            compare(function, *args, label=function, is_random=device == "cuda" and trains and "Transformer" in name)
    assert_ran(MODULES[name])


@pytest.mark.parametrize("name", [*OWN_BACKWARD, *some([name for name in MODULES if name not in OWN_BACKWARD], 1)])
def test_module_gradients(name: str, device: str) -> None:
    """cuDNN's RNNs, fused attention and CTC have no second derivative."""
    is_plain = device == "cpu" or name not in OWN_BACKWARD
    is_plain &= not any(part in name for part in ("Attention", "Transformer", "CTC"))
    for function, args in module_calls(name, device, torch.float64, True, 4):
        check_gradients(function, args, is_plain, check_batched_grad=is_plain)
    assert_ran(MODULES[name])
