lockstep_library(lockstep_emulator SOURCES emulator/*.cpp PRIVATE Boost::context)
lockstep_compile_together(lockstep_emulator)
if(LOCKSTEP_SANITIZE STREQUAL "thread")
  target_compile_definitions(lockstep_emulator PRIVATE LOCKSTEP_THREAD_SANITIZER)
endif()
if(LOCKSTEP_SANITIZE)
  set_property(SOURCE worker/server.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_SANITIZED)
endif()

add_library(lockstep_plugin INTERFACE)
add_library(lockstep::plugin ALIAS lockstep_plugin)
target_include_directories(lockstep_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/plugin/include>)
target_link_libraries(lockstep_plugin INTERFACE lockstep_headers)

set(version_file ${PROJECT_BINARY_DIR}/generated/version.cpp)
add_custom_target(lockstep_version BYPRODUCTS ${version_file}
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_file}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)

lockstep_host_library(lockstep_harness
  SOURCES support/*.cpp tensor/*.cpp model/*.cpp declared/*.cpp judge/*.cpp plugin/*.cpp backend/host_backend.cpp backend/ptx_backend.cpp
          check/*.cpp worker/*.cpp
  PUBLIC lockstep_plugin lockstep_host_flags
  PRIVATE lockstep_headers lockstep_emulator Eigen3::Eigen ${LOCKSTEP_LIBCSV} ${CMAKE_DL_LIBS})

set(kit_file ${PROJECT_BINARY_DIR}/generated/kit.cpp)
file(GLOB_RECURSE kit CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} plugin/include/* ptx/runtime/*
     ${PROJECT_SOURCE_DIR}/kernels/include/* ${PROJECT_SOURCE_DIR}/kernels/simt/*.h ${PROJECT_SOURCE_DIR}/kernels/simt/launcher.cu)
list(TRANSFORM kit PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE kit_paths)
add_custom_command(OUTPUT ${kit_file} DEPENDS ${kit_paths} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} "-DFILES=${kit}" -DOUTPUT=${kit_file}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteKit.cmake)
target_sources(lockstep_harness PRIVATE ${version_file} ${kit_file})

if(LOCKSTEP_WITH_CUDA)
  lockstep_library(lockstep_cuda_backend SOURCES backend/cuda_*.cpp backend/*.cu
                   PRIVATE lockstep_harness CUDA::cudart_static)
  target_link_libraries(lockstep_harness PRIVATE lockstep_cuda_backend)
  set_property(SOURCE backend/host_backend.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_WITH_CUDA)
endif()

if(LOCKSTEP_PTX)
  add_subdirectory(ptx)
  target_link_libraries(lockstep_harness PRIVATE lockstep_ptx)
  set_property(SOURCE backend/ptx_backend.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_WITH_PTX)
endif()
