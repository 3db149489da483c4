"""Timing on one device, and the rates that bound any operation on it."""

import statistics
import time

import torch

from benches.blas_peers import openblas_kernels
from benches.library import Call


class Machine:
    def __init__(self, device: str) -> None:
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        self.device, self.is_gpu = device, device == "cuda"
        self._flop_rates: dict[torch.dtype, float] = {}
        if self.is_gpu:
            self._cache_sweeper = torch.zeros(64 << 20, dtype=torch.int32, device=device)
        source = torch.randn(1 << (28 if self.is_gpu else 26), device=device)
        target = torch.empty_like(source)
        copy = min(self.seconds(lambda: target.copy_(source)) for _ in range(3))
        self.byte_rate = 2 * source.nbytes / copy
        self.launch = self.seconds(target[:1].zero_)

    def __str__(self) -> str:
        if self.is_gpu:
            hardware = torch.cuda.get_device_name()
        else:
            hardware = f"{torch.get_num_threads()} CPU threads, {openblas_kernels()}"
        return (
            f"{hardware}, PyTorch {torch.__version__}, copy {self.byte_rate / 1e9:.0f} GB/s, "
            f"empty launch {self.launch * 1e6:.1f} us"
        )

    def limit(self, flops: float, dtype: torch.dtype, bytes_moved: int) -> float:
        arithmetic = flops and flops / self._flop_rate(dtype)
        return max(arithmetic, bytes_moved / self.byte_rate, self.launch)

    def seconds(self, call: Call) -> float:
        return self._device_seconds(call) if self.is_gpu else wall_seconds(call)

    def _flop_rate(self, dtype: torch.dtype) -> float:
        if dtype not in self._flop_rates:
            side = 8192 if self.is_gpu else 1536
            if not self.is_gpu and dtype.itemsize == 2 and self._lacks_gemm(dtype):
                return self._flop_rates.setdefault(dtype, self._flop_rate(torch.float32))
            drawn = torch.float32 if dtype == torch.int8 else dtype
            a, b, c = (torch.randn(side, side, dtype=drawn, device=self.device).to(dtype) for _ in range(3))
            product, c = (torch._int_mm, c.int()) if dtype == torch.int8 else (torch.mm, c)
            best = min(self.seconds(lambda: product(a, b, out=c)) for _ in range(2))
            self._flop_rates[dtype] = 2 * side**3 / best
        return self._flop_rates[dtype]

    def _lacks_gemm(self, dtype: torch.dtype) -> bool:
        """On a CPU with no products of a half type PyTorch's are very slow, and those of f32 set the limit."""
        a = torch.randn(256, 256, dtype=dtype)
        return 2 * len(a) ** 3 / self.seconds(lambda: a @ a) < self._flop_rate(torch.float32) / 4

    def _device_seconds(self, call: Call) -> float:
        """Median device time. Each call follows a flush of L2."""
        # After heavy work a card is at its power limit, which would slow the side that came next.
        torch.cuda.synchronize()
        time.sleep(0.1)
        marks = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(12)]
        # The host needs a head start where a call, such as one through autograd, takes it longer than the card.
        torch.cuda._sleep(20_000_000)
        for start, stop in marks:
            self._cache_sweeper.max()
            start.record()
            call()
            stop.record()
        torch.cuda.synchronize()
        return statistics.median(start.elapsed_time(stop) for start, stop in marks[2:]) / 1e3


def wall_seconds(call: Call) -> float:
    """Median wall time, after a pause in which the other side's workers stop spinning."""
    time.sleep(0.12)
    call()
    samples: list[float] = []
    deadline = time.perf_counter() + 0.08
    while len(samples) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)
