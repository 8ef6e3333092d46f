file(READ workloads/scorecard.csv scorecard_csv)
file(READ workloads/scorecard_emulated.csv emulated_scorecard_csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS workloads/scorecard.csv workloads/scorecard_emulated.csv)
configure_file(scorecards.h.in ${PROJECT_BINARY_DIR}/generated/scorecards.h @ONLY)

lockstep_library(lockstep_benchmarks SOURCES *.cpp gate/*.cpp sweep/*.cpp tuner/*.cpp
                 PUBLIC lockstep_harness PRIVATE benchmark::benchmark Boost::headers OpenMP::OpenMP_CXX)
target_include_directories(lockstep_benchmarks PRIVATE ${PROJECT_BINARY_DIR})

target_sources(lockstep_benchmarks PRIVATE peers/peers.cpp)
if(LOCKSTEP_WITH_CUDA)
  lockstep_library(lockstep_peers SOURCES peers/*.cu PRIVATE lockstep_plugin CUDA::cudart_static)
  target_link_libraries(lockstep_benchmarks PRIVATE lockstep_peers)
  set_property(SOURCE peers/peers.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_WITH_CUDA)

  set(LOCKSTEP_PEER_CCCL "" CACHE PATH "A folder with cub/ and thrust/, to time a newer CCCL than the toolkit's")
  if(LOCKSTEP_PEER_CCCL)
    # CCCL's namespaces carry its version, so this one and the kernels' do not collide.
    target_compile_options(lockstep_peers PRIVATE -I${LOCKSTEP_PEER_CCCL} -DCCCL_IGNORE_DEPRECATED_API)
  endif()
endif()
