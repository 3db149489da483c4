// The part of hipBLASLt's C++ interface that frameworks use to tune a matmul. It needs libstdc++.
#ifndef ANYROC_HIPBLASLT_EXT_HPP
#define ANYROC_HIPBLASLT_EXT_HPP

#include <hipblaslt/hipblaslt.h>

#include <vector>

namespace hipblaslt_ext {

// Grouped GEMM is not supported.
enum class GemmType { HIPBLASLT_GEMM = 1, HIPBLASLT_GROUPED_GEMM = 2 };

// Lists every algorithm of the handle's device. Some may not take a given matmul.
hipblasStatus_t getAllAlgos(hipblasLtHandle_t handle, GemmType typeGemm, hipblasOperation_t opA, hipblasOperation_t opB,
                            hipDataType typeA, hipDataType typeB, hipDataType typeC, hipDataType typeD,
                            hipblasComputeType_t typeCompute,
                            std::vector<hipblasLtMatmulHeuristicResult_t> &heuristicResults)
    __asm__("anyroc__ZN13hipblaslt_ext11getAllAlgosEPvNS_8GemmTypeE18hipblasOperation_tS2_11hipDataTypeS3_S3_S3_20hipblasComputeType_tRSt6vectorI33_hipblasLtMatmulHeuristicResult_tSaIS6_EE");

// A number that stands for the algorithm, with this version of the library and this back end.
int getIndexFromAlgo(hipblasLtMatmulAlgo_t &algo) __asm__("anyroc__ZN13hipblaslt_ext16getIndexFromAlgoER22_hipblasLtMatmulAlgo_t");

// The algorithms of some indices. One that is out of range is left out, and gives HIPBLAS_STATUS_INVALID_VALUE.
hipblasStatus_t getAlgosFromIndex(hipblasLtHandle_t handle, std::vector<int> &algoIndex,
                                  std::vector<hipblasLtMatmulHeuristicResult_t> &heuristicResults)
    __asm__("anyroc__ZN13hipblaslt_ext17getAlgosFromIndexEPvRSt6vectorIiSaIiEERS1_I33_hipblasLtMatmulHeuristicResult_tSaIS5_EE");

// Succeeds if the algorithm takes the matmul, and gives its workspace, which is 0.
hipblasStatus_t matmulIsAlgoSupported(hipblasLtHandle_t handle, hipblasLtMatmulDesc_t matmulDesc, const void *alpha,
                                      hipblasLtMatrixLayout_t Adesc, hipblasLtMatrixLayout_t Bdesc, const void *beta,
                                      hipblasLtMatrixLayout_t Cdesc, hipblasLtMatrixLayout_t Ddesc,
                                      hipblasLtMatmulAlgo_t &algo, size_t &workspaceSizeInBytes)
    __asm__("anyroc__ZN13hipblaslt_ext21matmulIsAlgoSupportedEPvP27hipblasLtMatmulDescOpaque_tPKvP29hipblasLtMatrixLayoutOpaque_tS6_S4_S6_S6_R22_hipblasLtMatmulAlgo_tRm");

}  // namespace hipblaslt_ext

#endif
