// The release of ROCm whose interfaces anyroc offers.
#ifndef ANYROC_ROCM_VERSION_H
#define ANYROC_ROCM_VERSION_H

#include <hip/hip_version.h>

#define ROCM_VERSION_MAJOR HIP_VERSION_MAJOR
#define ROCM_VERSION_MINOR HIP_VERSION_MINOR
#define ROCM_VERSION_PATCH 4

#endif
