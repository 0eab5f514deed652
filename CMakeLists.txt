cmake_minimum_required(VERSION 3.22)
project(gpurun VERSION 0.1.0 LANGUAGES C CXX)

option(GPURUN_FAST_START "Link the C++ runtime, fmt and toml++ into the programs: halves a launch" ON)
option(GPURUN_TESTS "Build the tests, the simulator and the benchmarks" ON)
option(GPURUN_WERROR "Treat warnings as errors" OFF)
option(GPURUN_PCH "Precompile common headers, for quick incremental builds" OFF)
set(GPURUN_SANITIZERS "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

gpurun_add_subdirectories(lib base)
gpurun_add_subdirectories(client)
if(GPURUN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
