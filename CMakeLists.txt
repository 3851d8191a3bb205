cmake_minimum_required(VERSION 3.25)
project(tiletrace VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A tile-based CUDA path tracer")

option(TILETRACE_CUDA "Build the CUDA device if the CUDA Toolkit is found" ON)
option(TILETRACE_COMMAND "Build the command, and install everything" ${PROJECT_IS_TOP_LEVEL})
option(TILETRACE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TILETRACE_PYTHON "Build the Python module (needs nanobind in Python_EXECUTABLE)" OFF)
option(TILETRACE_FUZZ "Add the libFuzzer target fuzz_import (needs Clang)" OFF)
option(TILETRACE_WERROR "Treat warnings as errors" OFF)
option(TILETRACE_AVX2 "On x86-64, use AVX2 and FMA" ON)
set(TILETRACE_ARCHITECTURES "80;90;100;120" CACHE STRING "GPU architectures that get native code")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(cmake/Dependencies.cmake)

# Settings for all of our own code. Contraction would break the watertight triangle test.
add_library(tiletrace_settings INTERFACE)
target_include_directories(tiletrace_settings INTERFACE ${PROJECT_SOURCE_DIR})
set(host_flags -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
               -fno-math-errno $<$<BOOL:${TILETRACE_WERROR}>:-Werror>)
# A parent project without a build type would get an unusably slow renderer.
list(APPEND host_flags $<$<CONFIG:>:-O2>)
if(TILETRACE_AVX2 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  list(APPEND host_flags -march=x86-64-v3)
else()
  # SIMD lanes are wider than such a processor's registers, but never cross the library's interface.
  list(APPEND host_flags -Wno-psabi)
endif()
target_compile_options(tiletrace_settings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>")

# One set of objects serves both the command and the shared library.
set(library_properties POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

# The helper process and the codec module. host/support/libexec.h finds them at run time, so the
# directory does not follow CMAKE_INSTALL_LIBEXECDIR.
set(libexec_directory libexec/tiletrace)
set(libexec_targets tiletrace_import tiletrace_codecs)

set(precompiled_headers
    <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <functional> <future> <map> <memory>
    <mutex> <optional> <set> <span> <string> <unordered_map> <vector> <fmt/format.h>
    <tbb/parallel_for.h>)

include(cmake/CudaToolkit.cmake)
if(cpu_only_reason)
  message(STATUS "Building for the CPU only: ${cpu_only_reason}")
else()
  add_subdirectory(cuda)
endif()
add_subdirectory(host)
set_property(SOURCE host/device/device.cpp DIRECTORY host
             PROPERTY COMPILE_DEFINITIONS TILETRACE_CPU_ONLY_REASON="${cpu_only_reason}")
if(TILETRACE_COMMAND)
  add_subdirectory(tools)
  include(cmake/Install.cmake)
endif()
if(TILETRACE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(TILETRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
