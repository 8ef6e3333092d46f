# The interpreter needs no CUDA. Plugins find it in their process, by this one symbol.
lockstep_host_library(lockstep_ptx SOURCES *.cpp syntax/*.cpp memory/*.cpp program/*.cpp instructions/*.cpp machine/*.cpp
                      PUBLIC lockstep_plugin)
target_link_options(lockstep_ptx INTERFACE LINKER:--export-dynamic-symbol=lockstep_ptx_device_1)

if(LOCKSTEP_WITH_CUDA)
  lockstep_library(lockstep_ptx_runtime SOURCES runtime/*.cpp PRIVATE lockstep_plugin)
  lockstep_compile_together(lockstep_ptx_runtime)
  add_library(lockstep::ptx_runtime ALIAS lockstep_ptx_runtime)
  _lockstep_add_ptx_sources(lockstep_ptx_runtime ${PROJECT_SOURCE_DIR}/kernels/simt/cuda/launcher.cu)
  target_include_directories(lockstep_ptx_runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_options(lockstep_ptx_runtime INTERFACE LINKER:-Bsymbolic LINKER:-z,defs)
endif()
