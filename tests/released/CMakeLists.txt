# The promise to users of a release: 1698160/ holds its examples, its plugin headers and files that it wrote.
# Never edit them. The linters skip them.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
set(examples 1698160/examples)

# As a binary from then: it sees none of today's headers.
add_library(released_bounds MODULE ${examples}/cmake_project/bounds_plugin.cpp)
target_include_directories(released_bounds PRIVATE 1698160/include)
set_target_properties(released_bounds PROPERTIES PREFIX "")

# The rest is source from then, built against today's.
lockstep_add_plugin(released_argmax EMULATED ${examples}/argmax_plugin.cu)

add_executable(released_tests ${examples}/cmake_project/my_tests.cpp)
target_link_libraries(released_tests PRIVATE GTest::gtest_main)
lockstep_test_plugins(released_tests released_bounds released_argmax)
target_compile_definitions(released_tests PRIVATE LOCKSTEP_PATH_OF_my_bounds=LOCKSTEP_PATH_OF_released_bounds
                                                  LOCKSTEP_PATH_OF_argmax=LOCKSTEP_PATH_OF_released_argmax)
add_test(NAME Released.PluginsAndTheirTests COMMAND released_tests)

add_executable(released_own_policy ${examples}/own_policy.cpp)
target_link_libraries(released_own_policy PRIVATE lockstep::emulated_kernels)
add_test(NAME Released.OwnPolicy COMMAND released_own_policy)
set_tests_properties(Released.OwnPolicy PROPERTIES PASS_REGULAR_EXPRESSION "^heap\n$")

if(LOCKSTEP_WITH_CUDA)
  add_executable(released_call_topk ${examples}/call_topk.cpp)
  target_link_libraries(released_call_topk PRIVATE lockstep::kernels)
  add_test(NAME Released.CallTopk COMMAND released_call_topk)
  set_tests_properties(Released.CallTopk PROPERTIES PASS_REGULAR_EXPRESSION "^1 3\n2 3\n$" SKIP_REGULAR_EXPRESSION "no usable GPU")
endif()
