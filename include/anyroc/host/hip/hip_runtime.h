// In ROCm this header adds the kernel language to the runtime. anyroc has the runtime alone.
#ifndef ANYROC_HIP_RUNTIME_H
#define ANYROC_HIP_RUNTIME_H

#include <hip/hip_runtime_api.h>

#endif
