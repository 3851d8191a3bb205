find_package(assimp REQUIRED)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tiletrace_import ${sources})
target_link_libraries(tiletrace_import PRIVATE tiletrace_host assimp::assimp PkgConfig::minizip)
target_link_options(tiletrace_import PRIVATE LINKER:--as-needed)
set_target_properties(tiletrace_import PROPERTIES OUTPUT_NAME tiletrace-import
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${libexec_directory})
