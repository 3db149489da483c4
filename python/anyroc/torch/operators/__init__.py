"""The operators that eager mode takes over. Each module plans one family."""

from anyroc.torch.operators import (
    attention,
    attention_dropout,
    batch_norm,
    convolution,
    copy,
    ctc,
    matmul,
    norm,
    pooling,
    rnn,
    softmax,
)

OPERATORS = [
    operator
    for family in (
        convolution,
        matmul,
        batch_norm,
        norm,
        pooling,
        softmax,
        attention,
        attention_dropout,
        rnn,
        ctc,
        copy,
    )
    for operator in family.OPERATORS
]
