"""Time libanyroc.so beside its fastest peer, in one process, on the same buffers.

    python3 -m benches [random] [core] [blas] [FILE] --device cpu|cuda --lib dist/lib/libanyroc.so

On a GPU the peer is PyTorch: cuDNN (autotuning on, TF32 off), cuBLAS and its own kernels. On a CPU
it is the faster of PyTorch (oneDNN, MKL) and, for BLAS rows, NumPy (OpenBLAS). The blas list
calls cuBLAS or OpenBLAS itself.

Each result is checked against float64 before the timing, and again after it on new inputs. A wrong
row has no speed-up and makes the exit status 1. Without --lib, only peer and limit are measured.

The limit is the largest of operations / large-GEMM rate, bytes / copy rate and one empty launch,
all measured in this run. Winograd, split-precision GEMM and data that fits in cache can beat it.
"""

import sys
from pathlib import Path

# The checkout's own binding, whether or not the package is installed.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "python"))
