// In ROCm this header adds the kernel language to the runtime. anyroc has the parts that host code uses.
#ifndef ANYROC_HIP_RUNTIME_H
#define ANYROC_HIP_RUNTIME_H

#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#include <hip/library_types.h>

// What comes with ROCm's header under hipcc, and sources therefore leave out.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#ifdef __cplusplus
#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <thread>
#include <tuple>
#endif

#ifndef hipLaunchKernelGGL
#define hipLaunchKernelGGL(...) _Pragma("GCC error \"kernels need anyroc's hipcc and its toolchain\"")
#endif

#endif
