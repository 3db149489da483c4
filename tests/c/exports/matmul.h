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

// An attribute's bytes may be an address that a later call follows. This makes it a valid one.
inline void give_valid_address(const Export &function, const std::vector<Word> &arguments, void *address) {
    if (function.name != "hipblasLtMatmulDescSetAttribute" || !arguments[2]) return;
    Word name = arguments[1];
    bool is_scale_or_aux = name >= HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER && name <= HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER;
    if (is_scale_or_aux || name == HIPBLASLT_MATMUL_DESC_BIAS_POINTER || name == HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER)
        memcpy((void *)arguments[2], &address, sizeof address);
}

#endif
