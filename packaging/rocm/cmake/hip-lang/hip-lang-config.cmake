# What enable_language(HIP) loads. It names the runtime that every HIP target links to.

include("${CMAKE_CURRENT_LIST_DIR}/../anyroc-rocm.cmake")
anyroc_import(hip-lang::device libamdhip64.so.7 "")
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
