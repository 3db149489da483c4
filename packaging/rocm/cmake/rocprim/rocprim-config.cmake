# rocPRIM's headers are part of the toolchain, and hipcc finds them by itself.

include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
anyroc_interface(roc::rocprim "")
anyroc_interface(roc::rocprim_hip hip::device)
