# Parsing the libraries' headers takes most of the time that a file of the harness needs, so that is done once.

# A precompiled header serves only code with the same flags. Programs are therefore compiled as libraries are.
add_library(lockstep_host_flags INTERFACE)
target_link_libraries(lockstep_host_flags INTERFACE fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
# ccache needs this to see which header was used.
target_compile_options(lockstep_host_flags INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>)
# Without optimisation, fmt 9 turns some on for itself, after which g++ 12 cannot compile Eigen's intrinsics.
target_compile_options(lockstep_host_flags INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-DFMT_GCC_PRAGMA(x)=>")
set(CMAKE_CXX_COMPILE_OPTIONS_PIE ${CMAKE_CXX_COMPILE_OPTIONS_PIC})

# Makes the target `name`, which holds the usual headers and those that follow it. nlohmann/json.hpp is not
# among them: it would instantiate its parser in every file, which takes two seconds.
function(lockstep_precompile name)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE lockstep_host_flags)
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <cmath> <deque> <filesystem> <fstream> <functional> <map>
    <optional> <set> <span> <sstream> <variant> <fmt/format.h> <fmt/ranges.h> ${ARGN})
endfunction()

function(lockstep_use_precompiled name precompiled)
  target_link_libraries(${name} PRIVATE lockstep_host_flags)
  target_precompile_headers(${name} REUSE_FROM ${precompiled})
endfunction()

lockstep_precompile(lockstep_precompiled)

# As lockstep_library, for C++ alone.
function(lockstep_host_library name)
  lockstep_library(${name} ${ARGN})
  lockstep_use_precompiled(${name} lockstep_precompiled)
  lockstep_compile_together(${name})
endfunction()
