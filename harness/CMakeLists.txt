lockstep_library(lockstep_emulator SOURCES emulator/*.cpp PRIVATE Boost::context)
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
  SOURCES support/*.cpp tensor/*.cpp model/*.cpp declared/*.cpp judge/*.cpp plugin/*.cpp backend/host_backend.cpp
          check/*.cpp worker/*.cpp
  PUBLIC lockstep_plugin lockstep_host_flags
  PRIVATE lockstep_headers lockstep_emulator Eigen3::Eigen ${LOCKSTEP_LIBCSV} ${CMAKE_DL_LIBS})
target_sources(lockstep_harness PRIVATE ${version_file})

if(LOCKSTEP_WITH_CUDA)
  lockstep_library(lockstep_cuda_backend SOURCES backend/cuda_*.cpp backend/*.cu
                   PRIVATE lockstep_harness CUDA::cudart_static)
  target_link_libraries(lockstep_harness PRIVATE lockstep_cuda_backend)
  set_property(SOURCE backend/host_backend.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_WITH_CUDA)
endif()
