// What hipBLASLt's calls need beyond the general rules. Every layout is a 2 x 2 matrix of floats.
#ifndef EXPORTS_MATMUL_H
#define EXPORTS_MATMUL_H

#include <hipblaslt/hipblaslt.h>

#include "interface.h"

#define MATMUL_OPTIONAL "hipblasLtMatmul.algo|hipblasLt*.sizeWritten|hipblasLtMatrixTransform.[AB]|"
#define MATMUL_UNUSED "hipblasLtMatmul.workspace|hipblasLt*.buf|"

inline const std::vector<std::pair<const char *, Word>> MATMUL_VALUES = {
    {"hipblasLt*.type|hipblasLt*.scaleType", HIP_R_32F},
    {"hipblasLt*.computeType", HIPBLAS_COMPUTE_32F},
    {"hipblasLt*.ld", 2},
};

#endif
