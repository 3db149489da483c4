# The module that projects use where they predate CMake's HIP language: hip_add_executable and hip_add_library.

include("${CMAKE_CURRENT_LIST_DIR}/hip-config.cmake")
set(HIP_ROOT_DIR "${ANYROC_ROCM_ROOT}")
execute_process(COMMAND "${HIP_HIPCONFIG_EXECUTABLE}" --version OUTPUT_VARIABLE HIP_VERSION)
set(HIP_VERSION_STRING "${HIP_VERSION}")
string(REGEX MATCH "^([0-9]+)\\.([0-9]+)\\.([0-9]+)" _hip_version "${HIP_VERSION}")
set(HIP_VERSION_MAJOR ${CMAKE_MATCH_1})
set(HIP_VERSION_MINOR ${CMAKE_MATCH_2})
set(HIP_VERSION_PATCH ${CMAKE_MATCH_3})
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(HIP REQUIRED_VARS HIP_ROOT_DIR VERSION_VAR HIP_VERSION)

macro(hip_include_directories)
  list(APPEND _hip_folders ${ARGN})
endmacro()

# hipcc compiles the `.cu` files and those with HIP_SOURCE_PROPERTY_FORMAT, and the project's own compiler links.
function(anyroc_add_hip_target kind target)
  cmake_parse_arguments(given "" "" "HIPCC_OPTIONS;CLANG_OPTIONS;HCC_OPTIONS;NVCC_OPTIONS" ${ARGN})
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  # Projects give these as lists and as strings.
  string(REPLACE ";" " " flags "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${HIP_HIPCC_FLAGS} ${HIP_HIPCC_FLAGS_${type}} \
    ${HIP_CLANG_FLAGS} ${HIP_CLANG_FLAGS_${type}} ${given_HIPCC_OPTIONS} ${given_CLANG_OPTIONS}")
  separate_arguments(flags UNIX_COMMAND "${flags}")
  foreach(folder ${_hip_folders})
    list(APPEND flags "-I${folder}")
  endforeach()
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")

  set(arguments)
  foreach(argument ${given_UNPARSED_ARGUMENTS})
    get_source_file_property(is_hip "${argument}" HIP_SOURCE_PROPERTY_FORMAT)
    if((is_hip OR argument MATCHES "\\.(cu|hip)$") AND NOT argument MATCHES "\\.(h|hpp|cuh)$")
      get_filename_component(source "${argument}" ABSOLUTE)
      get_filename_component(name "${argument}" NAME)
      string(MD5 digest "${source}")
      set(argument "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}-${digest}-${name}.o")
      add_custom_command(OUTPUT "${argument}" DEPENDS "${source}" DEPFILE "${argument}.d" COMMAND_EXPAND_LISTS VERBATIM
        COMMAND "${HIP_HIPCC_EXECUTABLE}" -fPIC ${flags} "$<$<BOOL:${folders}>:-I$<JOIN:${folders},;-I>>"
          "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>" -MD -MF "${argument}.d" -c -x hip "${source}" -o "${argument}")
    endif()
    list(APPEND arguments "${argument}")
  endforeach()
  cmake_language(CALL add_${kind} ${target} ${arguments})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  # Not target_link_libraries, whose two forms cannot be mixed.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hip::host)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${ANYROC_ROCM_ROOT}/lib/libamdhip64.so")
endfunction()

function(hip_add_executable target)
  anyroc_add_hip_target(executable ${target} ${ARGN})
endfunction()

function(hip_add_library target)
  anyroc_add_hip_target(library ${target} ${ARGN})
endfunction()
