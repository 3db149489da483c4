# This package is only a header.

include("${CMAKE_CURRENT_LIST_DIR}/../anyroc-rocm.cmake")
if(NOT TARGET roc::hipblas-common)
  add_library(roc::hipblas-common INTERFACE IMPORTED)
  set_target_properties(roc::hipblas-common PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${ANYROC_ROCM_ROOT}/include")
endif()
