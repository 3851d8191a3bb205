# Compiles kernels to PTX and to native code, and embeds both in the program.

# Contraction stays off, because the PTX compiler's choices vary with the register limit.
set(nvcc_flags -std=c++20 -fmad=false -ccbin ${CMAKE_CXX_COMPILER} -I${PROJECT_SOURCE_DIR}
               $<$<BOOL:${TILETRACE_WERROR}>:--Werror=all-warnings>)

# In a conda environment, CUDAToolkit_BIN_DIR has only a link to nvcc.
cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH nvcc_directory)
find_program(ptxas ptxas PATHS ${CUDAToolkit_BIN_DIR} ${nvcc_directory} NO_DEFAULT_PATH NO_CACHE REQUIRED)

# Hopper has instructions that traversal uses; later GPUs gain nothing from newer PTX.
function(get_virtual_architecture architecture result)
  if(architecture LESS 90)
    set(${result} 80 PARENT_SCOPE)
  else()
    set(${result} 90 PARENT_SCOPE)
  endif()
endfunction()

macro(embed_code file capability is_ptx)
  get_filename_component(symbol ${file} NAME)
  string(MAKE_C_IDENTIFIER "tiletrace_${symbol}" symbol)
  string(APPEND embedded_code "EMBED(${symbol}, \"${file}\")\n")
  string(APPEND code_list "  {${capability}, ${is_ptx}, ${symbol}, ${symbol}_end},\n")
  list(APPEND embedded_files ${file})
endmacro()

# add_kernel_module(SOURCE VARIANT FEATURES REGISTERS [EXACT]) builds kernels/SOURCE.cu. EXACT
# disables fast math, for a kernel whose results must equal the host's.
macro(add_kernel_module source variant features registers)
  set(kernel_flags ${nvcc_flags})
  if(NOT "${ARGN}" STREQUAL "EXACT")
    list(APPEND kernel_flags --use_fast_math)
  endif()
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${source}_${variant})
  set(code_list "")
  foreach(architecture ${TILETRACE_ARCHITECTURES})
    get_virtual_architecture(${architecture} virtual)
    set(ptx ${stem}_${virtual}.ptx)
    if(NOT ptx IN_LIST embedded_files)
      add_custom_command(
        OUTPUT ${ptx} DEPENDS kernels/${source}.cu DEPFILE ${ptx}.d VERBATIM COMMAND_EXPAND_LISTS
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${kernel_flags} "-DFEATURES=(${features})" -ptx
                -arch=compute_${virtual} -MD -MF ${ptx}.d -o ${ptx}
                ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}.cu)
      embed_code(${ptx} ${virtual} true)
    endif()
    set(cubin ${stem}_${architecture}.cubin)
    add_custom_command(
      OUTPUT ${cubin} DEPENDS ${ptx} VERBATIM COMMAND_EXPAND_LISTS
      COMMAND ${ptxas} -arch=sm_${architecture} --maxrregcount=${registers}
              $<$<BOOL:${TILETRACE_WERROR}>:--warning-as-error> -o ${cubin} ${ptx})
    embed_code(${cubin} ${architecture} false)
  endforeach()
  string(APPEND embedded_code "const ModuleCode ${source}_${variant}[] = {\n${code_list}};\n")
  string(APPEND module_list
         "  {\"${source}\", \"${variant}\", ${features}, ${registers}, ${source}_${variant}},\n")
endmacro()

# add_cuda_object(SOURCE) compiles SOURCE.cu, whose host code launches its own kernels, as CUB does,
# and appends the object to cuda_objects. Without fast math, its results equal the host's.
function(add_cuda_object source)
  set(code_flags "")
  foreach(architecture ${TILETRACE_ARCHITECTURES})
    get_virtual_architecture(${architecture} virtual)
    list(APPEND code_flags -gencode=arch=compute_${virtual},code=sm_${architecture}
                           -gencode=arch=compute_${virtual},code=compute_${virtual})
  endforeach()
  list(REMOVE_DUPLICATES code_flags)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${source}.o)
  add_custom_command(
    OUTPUT ${object} DEPENDS ${source}.cu DEPFILE ${object}.d VERBATIM COMMAND_EXPAND_LISTS
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${nvcc_flags} ${code_flags} -O2 -DNDEBUG -DNVTX_DISABLE
            -Xcompiler=-fPIC,-fvisibility=hidden -c -MD -MF ${object}.d -o ${object}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}.cu)
  set(cuda_objects ${cuda_objects} ${object} PARENT_SCOPE)
endfunction()
