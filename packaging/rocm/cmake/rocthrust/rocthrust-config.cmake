# rocThrust is headers over rocPRIM, which hipcc finds by itself.

include("${CMAKE_CURRENT_LIST_DIR}/../rocprim/rocprim-config.cmake")
anyroc_interface(roc::rocthrust roc::rocprim_hip)
