find_package(GTest REQUIRED)
include(GoogleTest)

# Each directory of *_test.cpp files is one program, test_DIRECTORY.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE directories)
list(REMOVE_DUPLICATES directories)
foreach(directory ${directories})
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_executable(test_${directory} ${sources})
  target_link_libraries(test_${directory} PRIVATE tiletrace_host GTest::gmock GTest::gtest_main)
  add_dependencies(test_${directory} ${libexec_targets})
  target_compile_definitions(test_${directory} PRIVATE TILETRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimizing GoogleTest's macros would dominate the build time; settings.cmake may override this.
  set(optimization_flag -O0)
  include(${directory}/settings.cmake OPTIONAL)
  target_compile_options(test_${directory} PRIVATE ${optimization_flag})
  # The first program with each flag precompiles the headers for the others.
  set(header_target header_target${optimization_flag})
  if(DEFINED ${header_target})
    target_precompile_headers(test_${directory} REUSE_FROM ${${header_target}})
  else()
    target_precompile_headers(test_${directory} PRIVATE ${precompiled_headers} <gmock/gmock.h>)
    set(${header_target} test_${directory})
  endif()
  gtest_discover_tests(test_${directory} DISCOVERY_MODE PRE_TEST)
endforeach()

if(TARGET tiletrace_cuda)
  add_executable(benchmark_bvh benchmarks/cuda_bvh_benchmark.cpp)
  target_link_libraries(benchmark_bvh PRIVATE tiletrace_cuda)
endif()

# command/test_package.py builds consumer/ as a separate project. This target is for clang-tidy.
add_executable(consumer EXCLUDE_FROM_ALL consumer/consumer.cpp)
target_link_libraries(consumer PRIVATE tiletrace::tiletrace)
