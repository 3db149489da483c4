"""The operations that a workload list can name. Each turns a row into a case."""

from collections.abc import Callable

from benches.case import Case
from benches.operations.attention import attention
from benches.operations.batch_norm import batch_norm, batch_norm_relu
from benches.operations.blas import gemm, gemv
from benches.operations.convolution import conv, conv_bias_relu
from benches.operations.ctc import ctc
from benches.operations.elementwise import activation, contiguous, op_tensor
from benches.operations.int8 import int8_conv, int8_gemm
from benches.operations.lapack import lu
from benches.operations.matmul import matmul
from benches.operations.norm import group_norm, layer_norm, rms_norm
from benches.operations.pooling import pooling
from benches.operations.resnet import resnet50
from benches.operations.rnn import rnn
from benches.operations.routines import ROUTINES, routine
from benches.operations.softmax import softmax
from benches.workload import Row

OPERATIONS: dict[str, Callable[[Row], Case]] = {
    **dict.fromkeys(ROUTINES, routine),
    "activation": activation,
    "attention": attention,
    "batch_norm": batch_norm,
    "batch_norm_relu": batch_norm_relu,
    "contiguous": contiguous,
    "conv": conv,
    "conv_bias_relu": conv_bias_relu,
    "ctc": ctc,
    "gemm": lambda row: routine(row) if row.dtype.is_complex else gemm(row),
    "gemv": lambda row: routine(row) if row.dtype.is_complex else gemv(row),
    "getrf": lu,
    "getrs": lu,
    "group_norm": group_norm,
    "gru": rnn,
    "int8_conv": int8_conv,
    "int8_gemm": int8_gemm,
    "layer_norm": layer_norm,
    "lstm": rnn,
    "matmul": matmul,
    "op_tensor": op_tensor,
    "pooling": pooling,
    "resnet50": resnet50,
    "rms_norm": rms_norm,
    "softmax": softmax,
}
