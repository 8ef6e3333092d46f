# lockstep_add_plugin(<name> [EMULATED] <source>...)
#
# Builds <name>.so for `lockstep --impl`. With EMULATED, the sources are kernels written on kernels/simt, and
# the host compiler builds them for the emulator.
function(lockstep_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMULATED" "" "")
  add_library(${name} MODULE)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/..)
  target_link_libraries(${name} PRIVATE lockstep::plugin)

  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source)
    if(arg_EMULATED)
      # A file has one language in a directory, and the same one may be built for the GPU too.
      cmake_path(GET source STEM stem)
      set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/emulated/${stem}.cpp)
      file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
      set(source ${wrapper})
    elseif(source MATCHES "\\.cu$")
      target_link_libraries(${name} PRIVATE lockstep::kernels)
    endif()
    target_sources(${name} PRIVATE ${source})
  endforeach()
  if(arg_EMULATED)
    target_link_libraries(${name} PRIVATE lockstep::emulated_kernels)
  endif()
endfunction()
