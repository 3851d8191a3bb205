# Only the importers and what they call are built again with instrumentation.
set(host ${PROJECT_SOURCE_DIR}/host)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     ${host}/import/*.cpp ${host}/image/*.cpp ${host}/scene/*.cpp ${host}/support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/host/(image/module|import/helper)/[a-z_]*\\.cpp$")
add_executable(fuzz_import fuzz_import.cpp ${sources})
add_dependencies(fuzz_import ${libexec_targets})
target_link_libraries(fuzz_import PRIVATE tiletrace_settings ${TILETRACE_LIBRARIES})

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz_import PRIVATE ${sanitizers} -O1 -gline-tables-only)
target_link_options(fuzz_import PRIVATE ${sanitizers})
target_compile_definitions(fuzz_import PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
                                               _GLIBCXX_ASSERTIONS)
