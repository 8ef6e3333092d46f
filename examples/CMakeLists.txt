lockstep_add_plugin(argmax_emulated EMULATED argmax_plugin.cu)

lockstep_add_plugin(rms_norm EMULATED declared/rms_norm_operation.cpp declared/rms_norm_kernel.cu)
target_link_libraries(rms_norm PRIVATE Eigen3::Eigen)

lockstep_add_plugin(rms_norm_space EMULATED declared/rms_norm_operation.cpp declared/rms_norm_space.cu)
target_link_libraries(rms_norm_space PRIVATE Eigen3::Eigen)

add_executable(own_policy own_policy.cpp)
target_link_libraries(own_policy PRIVATE lockstep::emulated_kernels)

if(LOCKSTEP_WITH_CUDA)
  lockstep_add_plugin(argmax_gpu argmax_plugin.cu)
  lockstep_add_plugin(rms_norm_gpu declared/rms_norm_operation.cpp declared/rms_norm_kernel.cu)
  target_link_libraries(rms_norm_gpu PRIVATE Eigen3::Eigen)

  if(LOCKSTEP_PTX)
    lockstep_add_plugin(row_sums PTX row_sums.cu)
  endif()

  add_executable(call_topk call_topk.cpp)
  target_link_libraries(call_topk PRIVATE lockstep::kernels)
endif()

if(LOCKSTEP_TESTS)
  # The sources of the example project, built against this tree so that the linter sees them.
  lockstep_add_plugin(my_bounds cmake_project/bounds_plugin.cpp)
  lockstep_add_plugin(argmax EMULATED argmax_plugin.cu)
  add_executable(my_tests cmake_project/my_tests.cpp)
  target_link_libraries(my_tests PRIVATE GTest::gtest_main)
  lockstep_test_plugins(my_tests my_bounds argmax rms_norm)
  set_target_properties(my_bounds argmax my_tests PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
