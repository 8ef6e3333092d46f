# Apart from the rest, since the Python module links it, and Debian's RapidCheck cannot go into a shared library.
lockstep_host_library(lockstep_worker SOURCES worker_command.cpp PUBLIC lockstep_operations)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX worker_command)
add_executable(lockstep_command ${sources})
add_executable(lockstep::command ALIAS lockstep_command)
target_include_directories(lockstep_command PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep_command PRIVATE lockstep_worker lockstep_generators CLI11::CLI11 tinyxml2::tinyxml2)
lockstep_use_precompiled(lockstep_command lockstep_precompiled)
lockstep_compile_together(lockstep_command)
set_target_properties(lockstep_command PROPERTIES OUTPUT_NAME lockstep RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
