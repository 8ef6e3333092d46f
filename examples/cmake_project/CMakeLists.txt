# A project that uses an installed lockstep: it calls a kernel, and tests one of its own.
cmake_minimum_required(VERSION 3.25)
project(uses_lockstep LANGUAGES CXX)
enable_testing()

find_package(lockstep 0.1 REQUIRED)
find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

if(lockstep_WITH_CUDA)
  add_executable(call_topk ../call_topk.cpp)
  target_link_libraries(call_topk PRIVATE lockstep::kernels)
endif()

lockstep_add_plugin(my_bounds bounds_plugin.cpp)
lockstep_add_plugin(argmax EMULATED ../argmax_plugin.cu)
lockstep_add_plugin(rms_norm EMULATED ../declared/rms_norm_operation.cpp ../declared/rms_norm_kernel.cu)
target_link_libraries(rms_norm PRIVATE Eigen3::Eigen)

add_executable(my_tests my_tests.cpp)
target_link_libraries(my_tests PRIVATE GTest::gtest_main)
lockstep_test_plugins(my_tests my_bounds argmax)
lockstep_test_plugins(my_tests rms_norm)
add_test(NAME my_tests COMMAND my_tests)
