# What the packages in this folder share.

get_filename_component(ANYROC_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

# Imports a jump library as `target`, which brings the targets in `needs` with it, and sets ROCm's variables for each of
# the spellings of the package's name that follow.
function(anyroc_import target soname needs)
  if(NOT TARGET ${target})
    add_library(${target} SHARED IMPORTED)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION "${ANYROC_ROCM_ROOT}/lib/${soname}"
      IMPORTED_SONAME ${soname}
      INTERFACE_INCLUDE_DIRECTORIES "${ANYROC_ROCM_ROOT}/include"
      INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1
      INTERFACE_LINK_LIBRARIES "${needs}")
  endif()
  foreach(name ${ARGN})
    set(${name}_INCLUDE_DIR "${ANYROC_ROCM_ROOT}/include" PARENT_SCOPE)
    set(${name}_INCLUDE_DIRS "${ANYROC_ROCM_ROOT}/include" PARENT_SCOPE)
    set(${name}_LIB_INSTALL_DIR "${ANYROC_ROCM_ROOT}/lib" PARENT_SCOPE)
    set(${name}_LIBRARY ${target} PARENT_SCOPE)
    set(${name}_LIBRARIES ${target} PARENT_SCOPE)
  endforeach()
endfunction()

# Adds a target that has no file of its own, and brings the targets in `needs`.
function(anyroc_interface target needs)
  if(NOT TARGET ${target})
    add_library(${target} INTERFACE IMPORTED)
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
  endif()
endfunction()
