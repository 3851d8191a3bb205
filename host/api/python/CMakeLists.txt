find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# With nanobind's runtime in the package nanobind-backend, one binary serves Python 3.10 and later.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(tiletrace_python BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS NOMINSIZE
                    PROTECT_STACK ${sources})
target_link_libraries(tiletrace_python PRIVATE tiletrace_api)
add_dependencies(tiletrace_python ${libexec_targets})
# Hides the static CUDA runtime from the one that PyTorch loads.
target_link_options(tiletrace_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(tiletrace_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH_USE_LINK_PATH ON)
set_property(SOURCE module.cpp PROPERTY COMPILE_DEFINITIONS TILETRACE_VERSION="${PROJECT_VERSION}")

# The installation prefix of a wheel is the package's directory.
install(TARGETS tiletrace_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
