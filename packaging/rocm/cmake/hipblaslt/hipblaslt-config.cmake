include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../hipblas-common/hipblas-common-config.cmake")
anyroc_import(roc::hipblaslt libhipblaslt.so.1 hip::host hipblaslt HIPBLASLT)
