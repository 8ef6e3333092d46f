add_subdirectory(mutants)

lockstep_library(lockstep_generators SOURCES cases.cpp fuzz/*.cpp generators/*.cpp mutants/*mutants.cpp
                 PUBLIC lockstep_harness rapidcheck PRIVATE lockstep_benchmarks)
target_include_directories(lockstep_generators PRIVATE ${PROJECT_BINARY_DIR})
if(LOCKSTEP_WITH_CUDA)
  target_link_libraries(lockstep_generators PRIVATE CUDA::cudart_static)
  set_property(SOURCE mutants/call_mutants.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_WITH_CUDA)
endif()
