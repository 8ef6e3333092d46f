# Some releases of CMake 3.25 do not know how to ask nvcc for C++20, which lockstep's headers need. These are cache
# entries so that they hold for the projects that use lockstep too.
foreach(kind STANDARD EXTENSION)
  if(NOT CMAKE_CUDA20_${kind}_COMPILE_OPTION)
    set(CMAKE_CUDA20_${kind}_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  endif()
endforeach()
