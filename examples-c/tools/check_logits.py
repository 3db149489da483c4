"""Runs classify in f32, in both layouts, and compares its logits with timm's on PyTorch."""

import argparse
import subprocess
import sys
import tempfile

import numpy as np
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file

TOLERANCE = 1e-4  # of the largest logit


def reference_logits(model_name: str, weights: str, photo: str) -> torch.Tensor:
    model = timm.create_model(f"{model_name}.a1_in1k").eval()
    model.load_state_dict(load_file(weights))
    settings = timm.data.resolve_model_data_config(model)
    side = settings["input_size"][-1]
    mean, deviation = (torch.tensor(settings[key]).view(3, 1, 1) for key in ("mean", "std"))

    # timm's own transform rounds the scaled image to bytes, which alone would exceed the tolerance.
    image = torch.from_numpy(np.array(Image.open(photo))).movedim(2, 0)[None].double() / 255
    shorter = int(side / settings["crop_pct"])
    size = [length * shorter // min(image.shape[2:]) for length in image.shape[2:]]
    image = F.interpolate(image, size, mode=settings["interpolation"], antialias=True)
    top, left = ((length - side) // 2 for length in size)
    crop = image[..., top : top + side, left : left + side].float()
    with torch.inference_mode():
        return model((crop - mean) / deviation)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("classify", "model", "weights", "photo", "classes"):
        parser.add_argument(name)
    parser.add_argument("--batch", type=int, default=1)
    args = parser.parse_args()

    wanted = reference_logits(args.model, args.weights, args.photo)
    failed = False
    for layout in ([], ["--nchw"]):
        with tempfile.NamedTemporaryFile() as file:
            options = [*layout, f"--batch={args.batch}", f"--logits={file.name}"]
            command = [args.classify, *options, args.weights, args.photo, args.classes]
            if status := subprocess.call(command):
                return status
            got = torch.from_numpy(np.fromfile(file.name, np.float32)).view(args.batch, -1)
        error = ((got - wanted).abs().max() / wanted.abs().max()).item()
        verdict = "ok" if error <= TOLERANCE else "FAILED"
        print(f"{verdict}: logits differ from PyTorch's by {error:.1e} of the largest\n", flush=True)
        failed |= verdict != "ok"
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
