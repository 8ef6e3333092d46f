# Our kernels and the peers as nvcc builds them, for `--backend ptx`. They take minutes, so without the tests they
# are built on demand: the target is lockstep_ptx_plugins.
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*/*.cu ${PROJECT_SOURCE_DIR}/kernels/simt/cuda/*sort.cu)
file(GLOB adapters CONFIGURE_DEPENDS ../*/adapter.cpp)
lockstep_add_plugin(lockstep_ptx_lockstep PTX own_plugin.cpp ../own_kernels.cpp ${adapters} ${kernels})
lockstep_compile_together(lockstep_ptx_lockstep)
target_include_directories(lockstep_ptx_lockstep PRIVATE ${lockstep_rules_dir})
add_dependencies(lockstep_ptx_lockstep lockstep_policy_rules)

add_custom_target(lockstep_ptx_plugins)
foreach(peer cub thrust)
  file(GLOB sources CONFIGURE_DEPENDS ../peers/${peer}_*.cu)
  lockstep_add_plugin(lockstep_ptx_${peer} PTX ${peer}_plugin.cpp ${sources})
endforeach()
foreach(name lockstep cub thrust)
  set_target_properties(lockstep_ptx_${name} PROPERTIES OUTPUT_NAME ${name} EXCLUDE_FROM_ALL ON
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ptx)
  target_include_directories(lockstep_ptx_${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  add_dependencies(lockstep_ptx_plugins lockstep_ptx_${name})
endforeach()
