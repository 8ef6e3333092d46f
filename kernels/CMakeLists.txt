add_library(lockstep_headers INTERFACE)
target_include_directories(lockstep_headers INTERFACE include)
target_compile_features(lockstep_headers INTERFACE cxx_std_20)

if(LOCKSTEP_WITH_CUDA)
  lockstep_library(lockstep_kernels SOURCES */*.cu simt/cuda/*.cu PUBLIC lockstep_headers CUDA::cudart_static)
  add_library(lockstep::kernels ALIAS lockstep_kernels)
endif()

if(LOCKSTEP_HARNESS)
  # The host compiler builds the same files. CMake gives a file one language in a directory, so this target
  # has a directory of its own.
  add_subdirectory(simt/host)
endif()
