# The inference engines' top-k kernels as plugins. A project of its own, which scripts/peers builds.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 90a)
project(lockstep_engines LANGUAGES CXX CUDA)

set(PACKAGES "" CACHE PATH "Where the packages of requirements.txt are installed, and vLLM's source unpacked")
# SGLang asks the card for these before it compiles.
set(SGLANG_CLUSTERS_OF_8 30 CACHE STRING "How many clusters of 8 blocks run at once, at two blocks a multiprocessor")
set(SGLANG_CLUSTERS_OF_16 7 CACHE STRING "The same for 16 blocks, at one")

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
include(${root}/cmake/Cuda20.cmake)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_SHARED_MODULE_PREFIX "")
add_compile_options(-O3 -DNDEBUG --expt-relaxed-constexpr --expt-extended-lambda)
include_directories(${root} ${root}/kernels/include ${root}/harness/plugin/include)

set(jit ${PACKAGES}/sglang/kernels/jit)
add_library(sglang_headers INTERFACE)
target_include_directories(sglang_headers INTERFACE ${jit}/include ${jit}/csrc ${PACKAGES}/tvm_ffi/include)
target_compile_definitions(sglang_headers INTERFACE SGL_CUDA_ARCH=900)
target_link_libraries(sglang_headers INTERFACE ${PACKAGES}/tvm_ffi/lib/libtvm_ffi.so)

add_library(sglang MODULE sglang.cu)
foreach(dtype FP32 BF16)
  add_library(sglang_${dtype} OBJECT sglang_kernel.cu)
  target_compile_definitions(sglang_${dtype} PRIVATE SGL_TOPK_MODE=1 SGL_TOPK_SCORE_${dtype}
    SGL_TOPK_V2_MAX_C8_OCC2=${SGLANG_CLUSTERS_OF_8} SGL_TOPK_V2_MAX_C16_OCC1=${SGLANG_CLUSTERS_OF_16})
  target_link_libraries(sglang_${dtype} PUBLIC sglang_headers)
  target_link_libraries(sglang PRIVATE sglang_${dtype})
endforeach()

set(vendor ${jit}/csrc/deep_select/vendor)
add_library(deep_select MODULE deep_select.cu)
target_include_directories(deep_select PRIVATE ${vendor} ${vendor}/3rdparty/kerutils/include
                           ${PACKAGES}/flashinfer/data/cutlass/include)
target_compile_options(deep_select PRIVATE --use_fast_math --ftz=false -Xptxas=--register-usage-level=10)
target_link_libraries(deep_select PRIVATE sglang_headers)

set(topk ${PACKAGES}/vllm/csrc/attention/dsa/topk)
add_library(vllm MODULE vllm.cu ${topk}/cooperative_topk.cu ${topk}/topk.cu)
target_include_directories(vllm PRIVATE vllm_stand_in ${PACKAGES}/vllm/csrc)

add_library(flashinfer MODULE flashinfer.cu)
target_include_directories(flashinfer PRIVATE ${PACKAGES}/flashinfer/data/include)

add_library(cub_batched MODULE cub_batched.cu)
target_include_directories(cub_batched PRIVATE ${PACKAGES}/cuda/cccl/headers/include)

add_library(raft MODULE raft.cu)
target_include_directories(raft PRIVATE ${PACKAGES}/libraft/include/rapids ${PACKAGES}/libraft/include
                           ${PACKAGES}/librmm/include ${PACKAGES}/rapids_logger/include)
target_link_libraries(raft PRIVATE ${PACKAGES}/librmm/lib64/librmm.so ${PACKAGES}/rapids_logger/lib64/librapids_logger.so)
