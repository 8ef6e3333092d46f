add_subdirectory(mutants)

lockstep_library(lockstep_emulated_adapters SOURCES own_kernels.cpp */adapter.cpp
                 PRIVATE lockstep_plugin lockstep_emulated_kernels)
lockstep_compile_together(lockstep_emulated_adapters)

lockstep_host_library(lockstep_operations
  SOURCES builtins.cpp */contract.cpp */shapes.cpp common/*.cpp mutants/*mutants.cpp peers/peers.cpp
  PUBLIC lockstep_benchmarks PRIVATE lockstep_emulated_adapters Eigen3::Eigen)
target_include_directories(lockstep_operations PRIVATE ${PROJECT_BINARY_DIR})

lockstep_host_library(lockstep_generators SOURCES generators.cpp */generator.cpp
                      PUBLIC lockstep_operations lockstep_properties)

# Our kernels as a plugin, so that one build of the command can check and time another revision.
add_library(lockstep_own_plugin MODULE own_plugin.cpp)
set_target_properties(lockstep_own_plugin PROPERTIES OUTPUT_NAME lockstep PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(lockstep_own_plugin PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep_own_plugin PRIVATE lockstep_plugin lockstep_emulated_adapters)

if(LOCKSTEP_WITH_CUDA)
  lockstep_library(lockstep_gpu_adapters SOURCES own_kernels.cpp */adapter.cpp PRIVATE lockstep_plugin lockstep_kernels)
  lockstep_compile_together(lockstep_gpu_adapters)
  lockstep_library(lockstep_peers SOURCES peers/*.cu PRIVATE lockstep_plugin CUDA::cudart_static)
  target_link_libraries(lockstep_own_plugin PRIVATE lockstep_gpu_adapters)
  # Only these files differ, so that adding CUDA to a build does not compile the others again.
  target_link_libraries(lockstep_operations PRIVATE lockstep_gpu_adapters lockstep_peers $<LINK_ONLY:CUDA::cudart_static>)
  set_source_files_properties(builtins.cpp own_plugin.cpp mutants/call_mutants.cpp peers/peers.cpp PROPERTIES
                              COMPILE_DEFINITIONS LOCKSTEP_WITH_CUDA INCLUDE_DIRECTORIES "${CUDAToolkit_INCLUDE_DIRS}")

  set(LOCKSTEP_PEER_CCCL "" CACHE PATH "A folder with cub/ and thrust/, to time a newer CCCL than the toolkit's")
  if(LOCKSTEP_PEER_CCCL)
    # CCCL's namespaces carry its version, so this one and the kernels' do not collide.
    target_compile_options(lockstep_peers PRIVATE -I${LOCKSTEP_PEER_CCCL} -DCCCL_IGNORE_DEPRECATED_API)
  endif()
endif()

if(LOCKSTEP_WITH_CUDA AND LOCKSTEP_PTX)
  add_subdirectory(ptx)
endif()
