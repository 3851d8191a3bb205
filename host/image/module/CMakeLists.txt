pkg_check_modules(module_codecs REQUIRED IMPORTED_TARGET libtiff-4>=4.5 libavif)

add_library(tiletrace_codecs MODULE avif.cpp tiff.cpp)
target_link_libraries(tiletrace_codecs PRIVATE tiletrace_settings PkgConfig::module_codecs)
set_target_properties(tiletrace_codecs PROPERTIES ${library_properties}
                      PREFIX "" OUTPUT_NAME tiletrace-codecs
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${libexec_directory})
