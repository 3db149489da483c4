# hip::host and hip::device, as in ROCm.

include("${CMAKE_CURRENT_LIST_DIR}/../anyroc-rocm.cmake")
anyroc_import(hip::amdhip64 libamdhip64.so.7 "" hip HIP)

anyroc_interface(hip::host hip::amdhip64)

# hip::device makes C++ sources HIP. Any compiler but ours can build only those without kernels, and as C++.
get_filename_component(_hip_compiler "${CMAKE_CXX_COMPILER}" REALPATH)
get_filename_component(_hip_own_compiler "${ANYROC_ROCM_ROOT}/bin/hipcc" REALPATH)
if(NOT TARGET hip::device)
  anyroc_interface(hip::device hip::host)
  if(_hip_compiler STREQUAL _hip_own_compiler)
    set(_hip_architectures ${GPU_TARGETS})
    if(NOT _hip_architectures)
      set(_hip_architectures ${AMDGPU_TARGETS})
    endif()
    list(TRANSFORM _hip_architectures PREPEND --offload-arch=)
    foreach(_hip_option "SHELL:-x hip" ${_hip_architectures})
      set_property(TARGET hip::device APPEND PROPERTY INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:${_hip_option}>")
    endforeach()
    foreach(_hip_option ${_hip_architectures})
      set_property(TARGET hip::device APPEND PROPERTY INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:CXX>:${_hip_option}>")
    endforeach()
  endif()
endif()

set(HIP_PLATFORM amd)
set(HIP_RUNTIME rocclr)
set(HIP_COMPILER clang)
set(HIP_BIN_INSTALL_DIR "${ANYROC_ROCM_ROOT}/bin")
set(HIP_HIPCC_EXECUTABLE "${ANYROC_ROCM_ROOT}/bin/hipcc")
set(HIP_HIPCONFIG_EXECUTABLE "${ANYROC_ROCM_ROOT}/bin/hipconfig")
