include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)

# A scene runs the first variant of each source that has all its features (renderer/features.h).
set(classic "kSpheres | kTextures | kClassicMaterials | kAllLights")
#                 source variant    features               registers
add_kernel_module(trace  triangles  "0"                    64)
add_kernel_module(trace  cutouts    "kSpheres | kCutouts"  64)
add_kernel_module(trace  instances  "kTraversalFeatures"   80)
add_kernel_module(shade  diffuse    "0"                    96)
add_kernel_module(shade  classic    "${classic}"           128)
add_kernel_module(shade  full       "kAllFeatures"         128)
add_kernel_module(fused  diffuse    "0"                    80)
add_kernel_module(fused  classic    "${classic}"           128)
add_kernel_module(fused  full       "kAllFeatures"         128)
add_kernel_module(passes full       "kAllFeatures"         128)
add_kernel_module(film   full       "kAllFeatures"         48)
add_kernel_module(glare  full       "kAllFeatures"         64)
add_kernel_module(probe  full       "kAllFeatures"         32)
add_kernel_module(probe_queue full  "kAllFeatures"         32)

configure_file(embedded_modules.cpp.in embedded_modules.cpp @ONLY)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_modules.cpp)
set_source_files_properties(${embedded} PROPERTIES OBJECT_DEPENDS "${embedded_files}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tiletrace_cuda STATIC ${sources} ${embedded})
target_link_libraries(tiletrace_cuda PUBLIC tiletrace_settings fmt::fmt CUDA::cudart_static)
target_compile_definitions(tiletrace_cuda PUBLIC TILETRACE_HAS_CUDA)
