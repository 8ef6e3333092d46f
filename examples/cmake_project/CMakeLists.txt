# A project that uses an installed lockstep: it calls a kernel, and tests one of its own.
cmake_minimum_required(VERSION 3.25)
project(uses_lockstep LANGUAGES CXX)
enable_testing()

find_package(lockstep 0.1 REQUIRED)
find_package(GTest REQUIRED)

if(lockstep_WITH_CUDA)
  add_executable(call_topk ../call_topk.cpp)
  target_link_libraries(call_topk PRIVATE lockstep::kernels)
endif()

lockstep_add_plugin(my_bounds bounds_plugin.cpp)
lockstep_add_plugin(argmax EMULATED ../argmax_plugin.cu)

add_executable(my_tests my_tests.cpp)
target_link_libraries(my_tests PRIVATE GTest::gtest_main)
lockstep_test_plugins(my_tests my_bounds argmax)
add_test(NAME my_tests COMMAND my_tests)
