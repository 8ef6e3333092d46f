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

lockstep_library(lockstep_emulated_adapters SOURCES adapters/*.cpp PRIVATE lockstep_plugin lockstep_emulated_kernels)

set(version_file ${PROJECT_BINARY_DIR}/generated/version.cpp)
add_custom_target(lockstep_version BYPRODUCTS ${version_file}
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_file}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)

lockstep_library(lockstep_harness
  SOURCES backend/host_backend.cpp cases/*.cpp check/*.cpp declaration/*.cpp operations/*.cpp plugin/*.cpp
          policy/*.cpp support/*.cpp tensor/*.cpp worker/*.cpp
  PUBLIC lockstep_plugin fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE lockstep_emulated_adapters lockstep_emulator Eigen3::Eigen OpenMP::OpenMP_CXX ${LOCKSTEP_LIBCSV}
          ${CMAKE_DL_LIBS})
target_sources(lockstep_harness PRIVATE ${version_file})

if(LOCKSTEP_WITH_CUDA)
  lockstep_library(lockstep_gpu_adapters SOURCES adapters/*.cpp PRIVATE lockstep_plugin lockstep_kernels)
  target_sources(lockstep_harness PRIVATE backend/cuda_backend.cpp backend/cuda_probes.cu)
  target_link_libraries(lockstep_harness PRIVATE lockstep_gpu_adapters CUDA::cudart_static)
  set_property(SOURCE backend/host_backend.cpp plugin/implementation.cpp PROPERTY COMPILE_DEFINITIONS LOCKSTEP_WITH_CUDA)
endif()

# Our kernels as a plugin, so that one build of the command can check and time another revision.
add_library(lockstep_own_plugin MODULE adapters/export/plugin.cpp)
set_target_properties(lockstep_own_plugin PROPERTIES OUTPUT_NAME lockstep PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(lockstep_own_plugin PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep_own_plugin PRIVATE lockstep_plugin lockstep_emulated_adapters)
if(LOCKSTEP_WITH_CUDA)
  target_link_libraries(lockstep_own_plugin PRIVATE lockstep_gpu_adapters)
  target_compile_definitions(lockstep_own_plugin PRIVATE LOCKSTEP_WITH_CUDA)
endif()
