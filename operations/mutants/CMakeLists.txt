# mutants.so is the emulated kernels, built from a patched copy of their source. The library itself never
# holds a trace of a seeded bug.
set(original ${PROJECT_SOURCE_DIR}/kernels)
set(patched ${CMAKE_CURRENT_BINARY_DIR}/kernels)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${original} ${original}/*.h ${original}/*.cu ${original}/*.cpp)
list(FILTER files EXCLUDE REGEX "^(include|simt/cuda)/")

set(table "")
function(mutant name op)
  set(table "${table}{\"${name}\", \"${op}\"},\n" PARENT_SCOPE)
endfunction()
include(kernel_mutants.cmake)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/kernel_mutants.inc CONTENT "${table}")

list(TRANSFORM files PREPEND ${patched}/ OUTPUT_VARIABLE sources)
add_custom_target(lockstep_patched_kernels BYPRODUCTS ${sources} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DORIGINAL=${original} -DPATCHED=${patched} "-DFILES=${files}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/patch.cmake)
list(FILTER sources EXCLUDE REGEX "\\.h$")
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)

add_library(lockstep_mutants MODULE switch.cpp ${sources})
set_target_properties(lockstep_mutants PROPERTIES OUTPUT_NAME mutants PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(lockstep_mutants PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR} ${lockstep_rules_dir})
target_compile_definitions(lockstep_mutants PRIVATE LOCKSTEP_EMULATED)
target_compile_options(lockstep_mutants PRIVATE -fno-strict-aliasing -w)
target_link_libraries(lockstep_mutants PRIVATE lockstep_emulated_adapters lockstep_emulator lockstep_plugin)
add_dependencies(lockstep_mutants lockstep_patched_kernels lockstep_policy_rules)
