# lockstep_add_plugin(<name> [EMULATED] <source>...)
#
# Builds <name>.so for `lockstep --impl`. With EMULATED, the sources are kernels written on kernels/simt, and
# the host compiler builds them for the emulator.
function(lockstep_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMULATED" "" "")
  add_library(${name} MODULE)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE lockstep::plugin lockstep::simt)

  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source)
    if(arg_EMULATED)
      # A file has one language in a directory, and the same one may be built for the GPU too.
      cmake_path(GET source STEM stem)
      set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/emulated/${stem}.cpp)
      file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
      set(source ${wrapper})
    elseif(source MATCHES "\\.cu$")
      target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:lockstep::kernels>)
    endif()
    target_sources(${name} PRIVATE ${source})
  endforeach()
  if(arg_EMULATED)
    target_link_libraries(${name} PRIVATE lockstep::emulated_kernels)
  endif()
endfunction()

# lockstep_test_plugins(<test target> <plugin>...)
#
# Lets a GoogleTest program use LOCKSTEP_EXPECT_PASSES, of <lockstep/gtest.hpp>, on plugins from lockstep_add_plugin.
function(lockstep_test_plugins target)
  target_link_libraries(${target} PRIVATE lockstep::plugin)
  target_compile_definitions(${target} PRIVATE "LOCKSTEP_COMMAND=\"$<TARGET_FILE:lockstep::command>\"")
  foreach(plugin IN LISTS ARGN)
    target_compile_definitions(${target} PRIVATE "LOCKSTEP_PATH_OF_${plugin}=\"$<TARGET_FILE:${plugin}>\"")
  endforeach()
  add_dependencies(${target} lockstep::command ${ARGN})
endfunction()
