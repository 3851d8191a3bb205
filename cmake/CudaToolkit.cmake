# Finds the CUDA Toolkit. Sets cpu_only_reason unless it is usable.
set(cpu_only_reason "")
if(NOT TILETRACE_CUDA)
  set(cpu_only_reason "TILETRACE_CUDA is OFF")
  return()
endif()
find_package(CUDAToolkit 12.8 QUIET)
if(NOT CUDAToolkit_FOUND)
  set(cpu_only_reason "the GPU needs CUDA Toolkit 12.8 or later, which was not found")
  return()
endif()

# nvcc rejects a host compiler newer than it supports, and its headers conflict with a newer glibc.
execute_process(
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -ccbin ${CMAKE_CXX_COMPILER} -arch=compute_80
          -ptx -x cu /dev/null -include cmath -o ${PROJECT_BINARY_DIR}/nvcc_check.ptx
  RESULT_VARIABLE nvcc_status OUTPUT_VARIABLE nvcc_output ERROR_VARIABLE nvcc_output)
if(NOT nvcc_status EQUAL 0)
  set(cpu_only_reason "CUDA Toolkit ${CUDAToolkit_VERSION} cannot compile against this system's \
glibc and ${CMAKE_CXX_COMPILER}")
  message(WARNING "${cpu_only_reason}. Install a newer Toolkit, or set CMAKE_CXX_COMPILER to a "
                  "compiler that it supports. ${CUDAToolkit_NVCC_EXECUTABLE} printed:\n${nvcc_output}")
endif()
