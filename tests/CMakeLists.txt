include(GoogleTest)

# Tests are listed when CTest runs, so that building never runs a program.
function(lockstep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;PROPERTIES")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(${name} ${sources})
  lockstep_compile_together(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} lockstep_test_support GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 900 ${arg_PROPERTIES})
endfunction()

lockstep_precompile(lockstep_precompiled_for_tests <gtest/gtest.h> <gmock/gmock.h>)
target_link_libraries(lockstep_precompiled_for_tests PRIVATE GTest::gmock)

# For tests of the harness, which finds the built-in operations registered.
function(lockstep_harness_test name)
  lockstep_test(${name} SOURCES ${ARGN} LIBRARIES lockstep_registered_builtins lockstep_generators lockstep_emulator)
  lockstep_use_precompiled(${name} lockstep_precompiled_for_tests)
endfunction()

add_library(lockstep_registered_builtins OBJECT registered_builtins.cpp)
target_include_directories(lockstep_registered_builtins PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep_registered_builtins PRIVATE lockstep_plugin)

lockstep_library(lockstep_test_support SOURCES support/*.cpp PUBLIC lockstep_harness GTest::gtest)
target_compile_definitions(lockstep_test_support PRIVATE LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

lockstep_harness_test(property_tests properties/*.cpp)
lockstep_harness_test(harness_tests harness/*.cpp benchmarks/*.cpp)
lockstep_test(emulated_kernel_tests SOURCES kernels/*.cpp kernels/*.cu emulator/*.cpp LIBRARIES lockstep_emulated_kernels)
file(GLOB twin_sources kernels/*.cu)
set_source_files_properties(${twin_sources} PROPERTIES LANGUAGE CXX SKIP_UNITY_BUILD_INCLUSION ON)

lockstep_add_plugin(faulty_plugin command/faulty_plugin.cpp)
lockstep_harness_test(command_tests command/*_test.cpp)
add_dependencies(command_tests lockstep_command lockstep_mutants lockstep_own_plugin faulty_plugin argmax_emulated)
if(LOCKSTEP_PTX)
  lockstep_test(ptx_tests SOURCES ptx/*_test.cpp LIBRARIES lockstep_ptx)
  lockstep_use_precompiled(ptx_tests lockstep_precompiled_for_tests)
  if(LOCKSTEP_WITH_CUDA)
    add_dependencies(ptx_tests lockstep_ptx_plugins)
    file(GLOB corpus ${PROJECT_SOURCE_DIR}/properties/corpus/*.jsonl)
    add_test(NAME Ptx.OurKernelsPassTheCorpus COMMAND lockstep_command run ${corpus} --backend ptx)
    add_test(NAME Ptx.RunsAPluginFromCMake COMMAND lockstep_command fuzz --impl $<TARGET_FILE:row_sums> --stop-at-first)
    set_tests_properties(Ptx.RunsAPluginFromCMake PROPERTIES PASS_REGULAR_EXPRESSION "race in shared memory: row_sums.cu")
    foreach(peer cub thrust)
      add_test(NAME Ptx.${peer}Passes COMMAND lockstep_command fuzz --impl ${peer} --backend ptx --cases 100 --max-elements 20000)
    endforeach()
  endif()
endif()
add_subdirectory(habits)
add_subdirectory(released)

add_test(NAME Example.OwnPolicy COMMAND own_policy)
set_tests_properties(Example.OwnPolicy PROPERTIES PASS_REGULAR_EXPRESSION "^heap\n$")

if(LOCKSTEP_WITH_CUDA)
  add_subdirectory(gpu)
  add_test(NAME Package.BuildsOnlyTheKernelsAsASubproject COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/subproject.sh)
  add_test(NAME Example.CallTopk COMMAND call_topk)
  set_tests_properties(Example.CallTopk PROPERTIES PASS_REGULAR_EXPRESSION "^1 3\n2 3\n$" SKIP_REGULAR_EXPRESSION "no usable GPU")
endif()

add_test(NAME Package.LeavesOutAnOldNvcc COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/old_nvcc.sh)

if(LOCKSTEP_INSTALL)
  add_test(NAME Package.IsFoundAfterInstalling COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/installed.sh ${PROJECT_BINARY_DIR})
endif()

if(LOCKSTEP_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/tests/test_*.py)
  foreach(file IN LISTS python_tests)
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -m pytest --quiet ${file})
    # A file of which every test was skipped is reported as that, and not as passed.
    set_tests_properties(Python.${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python TIMEOUT 1800 SKIP_RETURN_CODE 5
                         COST 1)  # They are the longest, and so go first.
  endforeach()
endif()
