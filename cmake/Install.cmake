# What find_package(lockstep) gives: whichever of the kernels, the plugin helper and the command were built.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lockstep)
foreach(name headers simt kernels plugin emulator emulated_kernels ptx_runtime command)
  if(TARGET lockstep_${name})
    set_target_properties(lockstep_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS lockstep_${name} EXPORT lockstep_targets)
  endif()
endforeach()
install(EXPORT lockstep_targets NAMESPACE lockstep:: FILE lockstepTargets.cmake DESTINATION ${package_dir})

target_include_directories(lockstep_headers INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(lockstep_simt INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lockstep_simt>)
install(DIRECTORY kernels/include/ TYPE INCLUDE)
install(DIRECTORY kernels/simt kernels/common DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lockstep_simt/kernels
        FILES_MATCHING PATTERN *.h)
if(LOCKSTEP_HARNESS)
  install(DIRECTORY harness/plugin/include/ TYPE INCLUDE)
endif()

configure_file(cmake/lockstepConfig.cmake.in lockstepConfig.cmake @ONLY)
# Programs keep working in every later release.
write_basic_package_version_file(lockstepConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/lockstepConfig.cmake ${PROJECT_BINARY_DIR}/lockstepConfigVersion.cmake
              cmake/Cuda20.cmake cmake/Plugin.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
