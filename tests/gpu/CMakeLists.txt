# The kernel tests again, built by nvcc, and those that only a GPU can run. Without one they are skipped.
lockstep_test(gpu_kernel_tests SOURCES ../kernels/*.cpp ../kernels/*.cu *.cu LIBRARIES lockstep_kernels
              PROPERTIES RUN_SERIAL ON)
target_compile_options(gpu_kernel_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
