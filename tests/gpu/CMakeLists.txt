# The kernel tests again, built by nvcc, and those that only a GPU can run. Without one they are skipped.
lockstep_test(gpu_kernel_tests SOURCES ../kernels/*.cpp ../kernels/*.cu *.cu LIBRARIES lockstep_kernels
              PROPERTIES RUN_SERIAL ON)
target_compile_options(gpu_kernel_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)

add_library(sm_75_test_kernels OBJECT sm_75/copy.cu)
set_target_properties(sm_75_test_kernels PROPERTIES CUDA_ARCHITECTURES 75-virtual)
target_link_libraries(sm_75_test_kernels PRIVATE lockstep_headers lockstep_simt)
target_link_libraries(gpu_kernel_tests PRIVATE sm_75_test_kernels)

# This one needs no GPU.
lockstep_test(upload_tests SOURCES upload_test.cpp LIBRARIES CUDA::cudart_static)
function(stand_in replacement)
  foreach(name IN LISTS ARGN)
    target_link_options(upload_tests PRIVATE LINKER:--wrap=${name} LINKER:--defsym=__wrap_${name}=${replacement})
  endforeach()
endfunction()
stand_in(stand_in_succeed cudaGetDeviceCount cudaGetDeviceProperties cudaGetDeviceProperties_v2 cudaDriverGetVersion
         cudaStreamCreateWithFlags cudaEventCreate cudaDeviceGetDefaultMemPool cudaMemPoolSetAttribute)
stand_in(stand_in_allocate cudaHostAlloc)
stand_in(stand_in_copy cudaMemcpyAsync)
stand_in(stand_in_synchronize cudaStreamSynchronize)
