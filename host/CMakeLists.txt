file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/host/api/(python/)?[a-z_]*\\.cpp$")
list(FILTER sources EXCLUDE REGEX "/host/(image/module|import/helper)/[a-z_]*\\.cpp$")
if(NOT TARGET tiletrace_cuda)
  list(FILTER sources EXCLUDE REGEX "/cuda_[a-z_]*\\.cpp$")
endif()
add_library(tiletrace_host STATIC ${sources})
set_target_properties(tiletrace_host PROPERTIES ${library_properties})
target_link_libraries(tiletrace_host PUBLIC tiletrace_settings ${TILETRACE_LIBRARIES}
                                            $<TARGET_NAME_IF_EXISTS:tiletrace_cuda>)
set_property(SOURCE device/versions.cpp
             PROPERTY COMPILE_DEFINITIONS TILETRACE_VERSION="${PROJECT_VERSION}")

# Embeds each engine/presets/NAME.toml as the built-in preset NAME.
file(GLOB preset_files CONFIGURE_DEPENDS engine/presets/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
set(presets "")
foreach(path IN LISTS preset_files)
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND presets "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT engine/built_in_presets.inc CONTENT "@presets@" @ONLY)
set_property(SOURCE engine/preset.cpp PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR})

# GCC otherwise keeps the path code's structs in memory, where a wide load of narrow stores stalls.
set_source_files_properties(device/cpu/cpu_device.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=1024;-fno-tree-slp-vectorize>")
# Lets GCC vectorize loops with conditional divisions. It changes no result.
set_source_files_properties(scene_build/albedo/albedo.cpp PROPERTIES
  COMPILE_OPTIONS -fno-trapping-math)

# Parsing these headers would take a third of the build. A file with its own flags cannot share them.
target_precompile_headers(tiletrace_host PRIVATE ${precompiled_headers})
set_source_files_properties(device/cpu/cpu_device.cpp scene_build/albedo/albedo.cpp
                            PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_subdirectory(image/module)
add_subdirectory(import/helper)
add_subdirectory(api)
add_dependencies(tiletrace_library ${libexec_targets})
