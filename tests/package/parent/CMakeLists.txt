# The FetchContent example, under a project that has enabled CUDA already.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX CUDA)

if(CHOSEN_ARCHITECTURE)
  set(CMAKE_CUDA_ARCHITECTURES ${CHOSEN_ARCHITECTURE})
endif()
add_subdirectory(../../../examples/fetch_content example)

# All the kernels would take minutes, so the library is cut down to one operation.
get_target_property(sources lockstep_kernels SOURCES)
list(FILTER sources INCLUDE REGEX "/kernels/(dynamic_stitch/|policies/|simt/cuda/launcher)")
set_target_properties(lockstep_kernels PROPERTIES SOURCES "${sources}")

add_executable(plan_stitch plan_stitch.cu)
target_link_libraries(plan_stitch PRIVATE lockstep::kernels)
