
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The build tree holds the package as links to its sources, with the module and the command beside them.
set(package ${CMAKE_CURRENT_BINARY_DIR}/lockstep)
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/lockstep ${package}/bin/lockstep SYMBOLIC)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lockstep lockstep/[a-z]* lockstep/*.py)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lockstep/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
if(SKBUILD_SABI_COMPONENT)
  set(stable_abi STABLE_ABI)
endif()
nanobind_add_module(lockstep_python ${stable_abi} NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
set_target_properties(lockstep_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
lockstep_compile_together(lockstep_python)
target_include_directories(lockstep_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep_python PRIVATE lockstep_worker ${CMAKE_DL_LIBS})
add_dependencies(lockstep_python lockstep_command)
# Our copy of the CUDA runtime must not meet PyTorch's.
target_link_options(lockstep_python PRIVATE LINKER:--exclude-libs,ALL)
if(LOCKSTEP_PTX)
  target_compile_definitions(lockstep_python PRIVATE LOCKSTEP_WITH_PTX)
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(jaxlib.__path__[0])" OUTPUT_VARIABLE jaxlib
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(jaxlib)
  target_include_directories(lockstep_python SYSTEM PRIVATE ${jaxlib}/include)
  target_compile_definitions(lockstep_python PRIVATE LOCKSTEP_WITH_XLA)
else()
  message(STATUS "lockstep: no jaxlib, so the operations will not take JAX's arrays")
endif()
if(LOCKSTEP_WITH_CUDA)
  target_link_libraries(lockstep_python PRIVATE CUDA::cudart_static)
  target_compile_definitions(lockstep_python PRIVATE LOCKSTEP_WITH_CUDA)
endif()

if(SKBUILD)
  set_target_properties(lockstep_command PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS lockstep_python lockstep_command RUNTIME_DEPENDENCY_SET needed
          LIBRARY DESTINATION lockstep RUNTIME DESTINATION lockstep/bin)
  # The wheel carries the libraries that a machine with a compiler's runtime alone would lack.
  install(RUNTIME_DEPENDENCY_SET needed
          PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|gomp|stdc\\+\\+)\\.so)"
          LIBRARY DESTINATION lockstep/lib)
endif()
