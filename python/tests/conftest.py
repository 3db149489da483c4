from collections.abc import Iterator

import pytest
import torch

import anyroc.torch


@pytest.fixture(params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture(autouse=True)
def fresh_start() -> Iterator[None]:
    torch.manual_seed(0)
    anyroc.torch.counts(reset=True)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield
    assert not anyroc.torch.is_enabled()
