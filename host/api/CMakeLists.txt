# The command links these objects statically, and so starts without loading the shared library.
add_library(tiletrace_api OBJECT conversions.cpp editable_scene.cpp job.cpp mesh_scene.cpp
                                 resident_scene.cpp)
set_target_properties(tiletrace_api PROPERTIES ${library_properties})
target_link_libraries(tiletrace_api PUBLIC tiletrace_host)

# Being shared, it passes none of our flags or libraries on to its users.
add_library(tiletrace_library SHARED)
add_library(tiletrace::tiletrace ALIAS tiletrace_library)
target_link_libraries(tiletrace_library PRIVATE tiletrace_api)
target_compile_features(tiletrace_library INTERFACE cxx_std_20)
target_sources(tiletrace_library INTERFACE FILE_SET HEADERS FILES tiletrace/tiletrace.h)
target_link_options(tiletrace_library PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(tiletrace_library PROPERTIES
  OUTPUT_NAME tiletrace EXPORT_NAME tiletrace LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(TILETRACE_PYTHON)
  add_subdirectory(python)
endif()
