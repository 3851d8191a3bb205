# A standalone project that uses the library: installed, or from the sources at TILETRACE_SOURCE.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(TILETRACE_SOURCE)
  add_subdirectory(${TILETRACE_SOURCE} tiletrace)
else()
  find_package(tiletrace 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE tiletrace::tiletrace)
