# Languages and flags. Sets LOCKSTEP_WITH_CUDA, and defines lockstep_library().

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(LOCKSTEP_CCACHE ccache)
  if(LOCKSTEP_CCACHE)
    # Without these two allowances, ccache refuses precompiled headers.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${LOCKSTEP_CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${LOCKSTEP_CCACHE})
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

include(${CMAKE_CURRENT_LIST_DIR}/ChooseCuda.cmake)
set(LOCKSTEP_WITH_CUDA OFF)
if(LOCKSTEP_CUDA)
  lockstep_choose_nvcc(LOCKSTEP_WITH_CUDA)
endif()

if(LOCKSTEP_WITH_CUDA)
  lockstep_choose_architecture()
  enable_language(CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda20.cmake)
  set(CMAKE_CUDA_STANDARD 20)
  find_package(CUDAToolkit REQUIRED)
  message(STATUS "lockstep: GPU kernels for sm_${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "lockstep: no CUDA, so the kernels run on the emulator only")
endif()

# Recipes must give the same bits on every machine, so no operations are fused.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off>")
if(LOCKSTEP_WARNINGS_AS_ERRORS)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
if(LOCKSTEP_SANITIZE)
  set(lockstep_sanitize_flags -fsanitize=${LOCKSTEP_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${LOCKSTEP_SANITIZE})
  # Optimising the harness would take longer than these builds ever run.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)
  # ThreadSanitizer is for the kernels alone. Every emulated thread touches the scheduler's state, and that
  # must not count as a race.
  if(NOT LOCKSTEP_SANITIZE STREQUAL "thread")
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${lockstep_sanitize_flags}>")
  endif()
  list(APPEND lockstep_sanitize_flags -O1)
endif()

# A target's C++ files are compiled as one, so that their headers and templates are handled once, by the linter too.
# Their private names must therefore differ.
function(lockstep_compile_together name)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${LOCKSTEP_UNITY} UNITY_BUILD_BATCH_SIZE 0
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTBEGIN(bugprone-suspicious-include)"
                        UNITY_BUILD_CODE_AFTER_INCLUDE "// NOLINTEND(bugprone-suspicious-include)")
endfunction()

# A static library of the files that match SOURCES, which may include anything by its path from the root.
function(lockstep_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  list(REMOVE_DUPLICATES sources)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
