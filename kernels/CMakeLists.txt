add_library(lockstep_headers INTERFACE)
target_include_directories(lockstep_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(lockstep_headers INTERFACE cxx_std_20)

# For users' kernels that include kernels/simt/simt.h, so that they run on the emulator too.
add_library(lockstep_simt INTERFACE)
add_library(lockstep::simt ALIAS lockstep_simt)
target_include_directories(lockstep_simt INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

set(policy ${CMAKE_CURRENT_SOURCE_DIR}/policies/h100.json)
set(script ${PROJECT_SOURCE_DIR}/cmake/PolicyRules.cmake)
add_custom_command(OUTPUT ${lockstep_rules_dir}/h100_rules.inc DEPENDS ${policy} ${script} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DPOLICY=${policy} -DOUTPUT=${lockstep_rules_dir}/h100_rules.inc -P ${script})
add_custom_target(lockstep_policy_rules DEPENDS ${lockstep_rules_dir}/h100_rules.inc)

if(LOCKSTEP_WITH_CUDA)
  lockstep_library(lockstep_kernels SOURCES */*.cu simt/cuda/*.cu PUBLIC lockstep_headers CUDA::cudart_static)
  add_library(lockstep::kernels ALIAS lockstep_kernels)
  target_include_directories(lockstep_kernels PRIVATE ${lockstep_rules_dir})
  add_dependencies(lockstep_kernels lockstep_policy_rules)
endif()

if(LOCKSTEP_HARNESS)
  # The host compiler builds the same files. CMake gives a file one language in a directory, so this target
  # has a directory of its own.
  add_subdirectory(simt/host)
endif()
