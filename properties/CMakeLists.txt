add_subdirectory(mutants)

lockstep_library(lockstep_mutant_list SOURCES mutants/*mutants.cpp PUBLIC lockstep_harness)
target_include_directories(lockstep_mutant_list PRIVATE ${PROJECT_BINARY_DIR})
if(LOCKSTEP_WITH_CUDA)
  target_link_libraries(lockstep_mutant_list PRIVATE CUDA::cudart_static)
  set_property(SOURCE mutants/call_mutants.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_WITH_CUDA)
endif()

lockstep_library(lockstep_generators SOURCES cases.cpp fuzz/*.cpp generators/*.cpp
                 PUBLIC lockstep_harness lockstep_mutant_list rapidcheck PRIVATE lockstep_benchmarks)
