"""Operations bound to their tensors' layouts. Each call takes a handle, and then an address for each tensor."""

import ctypes as C
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from anyroc.library import Call, Late, Object, ints, library

# hipStreamPerThread. On the CPU, threads that shared a stream would take turns.
PER_THREAD_STREAM = 2
ANY_ALGORITHM, DETERMINISTIC_ATTRIBUTE = 0, 1
NO_WORKSPACE = None, 0
# `MIOPEN_REDUCE_TENSOR_ADD`.
SUM = 0
# `anyroc_activation_t`.
ACTIVATIONS = ("none", "relu", "relu6", "gelu", "gelu_tanh", "silu")


class Type(IntEnum):
    """`miopenDataType_t`."""

    F16 = 0
    F32 = 1
    I8 = 3
    BF16 = 5
    F64 = 6


# A copy moves bits, so any type of an element's size will do.
TYPE_OF_SIZE = {1: Type.I8, 2: Type.F16, 4: Type.F32, 8: Type.F64}


class View(NamedTuple):
    """A tensor without its data. The strides count elements."""

    type: Type
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def unsqueeze(self, dim: int) -> "View":
        return View(self.type, *((*dims[:dim], 1, *dims[dim:]) for dims in (self.shape, self.strides)))

    def with_rank(self, rank: int) -> "View":
        """With leading dimensions of length 1."""
        return self if len(self.shape) >= rank else self.unsqueeze(0).with_rank(rank)

    def permute(self, order: Sequence[int]) -> "View":
        return View(self.type, *(tuple(dims[dim] for dim in order) for dims in (self.shape, self.strides)))

    def is_dense_along(self, dim: int, other: int) -> bool:
        """Whether a matrix's lines along `dim` are contiguous, and apart from each other."""
        is_apart = self.shape[other] == 1 or self.strides[other] >= self.shape[dim]
        return is_apart and (self.shape[dim] == 1 or self.strides[dim] == 1)

    def suits_matmul(self) -> bool:
        return self.is_dense_along(-1, -2) or self.is_dense_along(-2, -1)


class Geometry(NamedTuple):
    """A convolution's settings, with one value for each spatial dimension."""

    stride: tuple[int, ...]
    padding: tuple[int, ...]
    dilation: tuple[int, ...]
    groups: int = 1
    # Only a transposed convolution has it.
    output_padding: tuple[int, ...] | None = None
    is_deterministic: bool = False

    def describe(self) -> Object:
        lib, rank, is_transposed = library(), len(self.stride), self.output_padding is not None
        made = lib.descriptor("Convolution")
        steps = map(ints, (self.padding, self.stride, self.dilation))
        lib.call("miopenInitConvolutionNdDescriptor", made, rank, *steps, is_transposed)
        lib.call("miopenSetConvolutionGroupCount", made, *ints([self.groups]))
        lib.call("miopenSetConvolutionAttribute", made, DETERMINISTIC_ATTRIBUTE, self.is_deterministic)
        if self.output_padding is not None:
            lib.call("miopenSetTransposeConvNdOutputPadding", made, rank, ints(self.output_padding))
        return made


class AttentionOptions(C.Structure):
    """`anyroc_attention_options_t`."""

    _fields_ = (
        ("scale", C.c_double),
        ("causal", C.c_int),
        ("dropout", C.c_double),
        ("seed", C.c_uint64),
        ("offset", C.c_uint64),
        ("device_seed", C.c_void_p),
        ("device_offset", C.c_void_p),
        ("log_sum_exp", C.c_int),
    )


def describe(view: View) -> Object:
    made, (shape, strides) = library().descriptor("Tensor"), view.with_rank(1)[1:]
    sizes = C.c_size_t * len(shape)
    library().call("miopenSetTensorDescriptorV2", made, view.type, len(shape), sizes(*shape), sizes(*strides))
    return made


def operands(*views: View | None) -> list[object]:
    """A descriptor and a late pointer for each tensor. That of an absent one must be null."""
    return [part for view in views for part in ((describe(view), Late.POINTER) if view else (None, Late.NULL))]


def factor(value: float, output: View) -> object:
    """A pointer to one of MIOpen's alphas and betas."""
    return C.pointer((C.c_double if output.type == Type.F64 else C.c_float)(value))


def bind(name: str, *arguments: object) -> Call:
    return library().bind(name, Late.HANDLE, *arguments)


def describe_activation(name: str) -> Object:
    made = library().descriptor("Activation")
    library().call("set_activation", made, ACTIVATIONS.index(name))
    return made


def by_channel(vector: View, rank: int) -> View:
    """A vector as [1, channels, 1, ...]."""
    return vector.with_rank(rank).permute([0, rank - 1, *range(1, rank - 1)])


def _weights(name: str, view: View | None) -> tuple[str, list[object]]:
    """Without a view, the call takes an `anyroc_weights_t` in the place of an address."""
    return (name, operands(view)) if view else (f"{name}_prepared", [Late.POINTER])


def convolution(
    geometry: Geometry,
    x: View,
    w: View | None,
    bias: View | None,
    residual: View | None,
    y: View,
    activation: str = "none",
) -> Call:
    """`y = activation(convolution(x, w) + bias + residual)`."""
    name, weights = _weights("convolution", w)
    inputs = *operands(x), *weights, *operands(bias and by_channel(bias, len(y.shape)), residual)
    return bind(name, geometry.describe(), *inputs, ACTIVATIONS.index(activation), *operands(y))


def convolution_gradient(by: str, geometry: Geometry, dy: View, other: View, output: View) -> Call:
    """By "Data" it takes dy, w and dx, and by "Weights" dy, x and dw."""
    inputs = *operands(dy, other), geometry.describe(), ANY_ALGORITHM
    arguments = factor(1, output), *inputs, factor(0, output), *operands(output), *NO_WORKSPACE
    return bind(f"miopenConvolutionBackward{by}", *arguments)


def bias_gradient(dy: View, db: View) -> Call:
    """Unlike `miopenConvolutionBackwardBias`, it lets the two differ in type."""
    rule = library().descriptor("ReduceTensor")
    library().call("miopenSetReduceTensorDescriptor", rule, SUM, Type.F32, 0, 0, 0)
    data = factor(1, dy), *operands(dy), factor(0, dy), *operands(by_channel(db, len(dy.shape)))
    return bind("miopenReduceTensor", rule, None, 0, *NO_WORKSPACE, *data)


def matmul(
    a: View,
    b: View | None,
    c: View | None,
    bias: View | None,
    d: View,
    scales: Sequence[float],
    activation: str = "none",
) -> Call:
    """`d = activation(alpha * a @ b + beta * c + bias)`, where `scales` are alpha and beta."""
    alpha, beta = map(float, scales)
    epilogue = *operands(c, bias), ACTIVATIONS.index(activation)
    name, weights = _weights("matmul", b)
    return bind(name, alpha, *operands(a), *weights, beta, *epilogue, *operands(d))


def convert(x: View, y: View) -> Call:
    """Between two float types of at most 32 bits."""
    return bind("miopenTransformTensor", factor(1, y), *operands(x), factor(0, y), *operands(y))


def contiguous(x: View, y: View) -> Call:
    return bind("contiguous", *operands(x, y))
