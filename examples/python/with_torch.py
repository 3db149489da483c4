"""ResNet-50 with and without anyroc. It needs timm, which downloads the weights."""

import timm
import torch
from torch.utils.benchmark import Timer

import anyroc.torch

device, batch = ("cuda", 64) if torch.cuda.is_available() else ("cpu", 4)
model = timm.create_model("resnet50", pretrained=True).to(device).eval().requires_grad_(False)
x = torch.rand(batch, 3, 224, 224, device=device)
timer = Timer("model(x)", globals=globals(), num_threads=torch.get_num_threads())
print(f"PyTorch: {timer.timeit(10).mean * 1e3:.1f} ms")
anyroc.torch.enable()
print(f"anyroc:  {timer.timeit(10).mean * 1e3:.1f} ms")
anyroc.torch.report()
