include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../hipblas-common/hipblas-common-config.cmake")
anyroc_import(roc::hipblas libhipblas.so.3 "roc::hipblas-common;hip::host" hipblas HIPBLAS)
