# A project that builds lockstep's kernels from source. It needs the CUDA Toolkit alone.
cmake_minimum_required(VERSION 3.25)
project(fetches_lockstep LANGUAGES CXX)

set(LOCKSTEP_URL "" CACHE STRING "Where lockstep's git repository is")

include(FetchContent)
FetchContent_Declare(lockstep GIT_REPOSITORY ${LOCKSTEP_URL} GIT_TAG main)
FetchContent_MakeAvailable(lockstep)

add_executable(call_topk ../call_topk.cpp)
target_link_libraries(call_topk PRIVATE lockstep::kernels)
