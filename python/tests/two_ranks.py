"""Two gloo ranks with forked data loaders must get one process's gradient. The argument names a file for their store."""

import copy
import os
import sys

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

import anyroc.torch


class Blurred(Dataset[Tensor]):
    def __len__(self) -> int:
        return 8

    def __getitem__(self, at: int) -> Tensor:
        image = torch.randn(3, 200, 200, generator=torch.Generator().manual_seed(at))
        return nn.functional.conv2d(image, torch.ones(3, 3, 5, 5) / 9, stride=5)


def train(rank: int, store: str) -> None:
    torch.set_num_threads(2)
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.Tanh(), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(8 * 19 * 19, 4))
    plain, data = copy.deepcopy(model), Blurred()
    plain(torch.stack([data[at] for at in range(8)])).square().mean().backward()

    anyroc.torch.enable(force=True)
    # The parent's threads have run our kernels before the loader forks.
    data[0]
    torch.distributed.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=2)
    shared = nn.parallel.DistributedDataParallel(model)
    (batch,) = DataLoader(data, 4, sampler=range(rank, 8, 2), num_workers=1, multiprocessing_context="fork")
    shared(batch).square().mean().backward()
    torch.testing.assert_close([one.grad for one in model.parameters()], [one.grad for one in plain.parameters()])
    assert {"convolution_backward", "mm"} <= {row.operator for row in anyroc.torch.counts() if not row.reason}
    torch.distributed.destroy_process_group()
    print(f"rank {rank} agrees", flush=True)


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.multiprocessing.start_processes(train, (sys.argv[1],), 2, start_method="fork")
