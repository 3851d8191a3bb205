find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tiletrace ${sources})
target_link_libraries(tiletrace PRIVATE tiletrace_api)
add_dependencies(tiletrace ${libexec_targets})
target_compile_definitions(tiletrace PRIVATE TILETRACE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(tiletrace PRIVATE ${precompiled_headers})
set_target_properties(tiletrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Where the command finds its default scenes until it is installed.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scenes ${PROJECT_BINARY_DIR}/tiletrace-scenes SYMBOLIC)
