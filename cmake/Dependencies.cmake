find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(pugixml REQUIRED)
find_package(meshoptimizer REQUIRED)
pkg_check_modules(tinyobjloader REQUIRED IMPORTED_TARGET tinyobjloader)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET OpenEXR libdeflate zlib libturbojpeg libwebp
                  libwebpmux libxxhash)

# Draco 1.5.6's pkg-config file contains relative paths, which CMake rejects.
find_path(DRACO_INCLUDE_DIR draco/compression/decode.h REQUIRED)
find_library(DRACO_LIBRARY draco REQUIRED)
add_library(tiletrace_draco UNKNOWN IMPORTED)
set_target_properties(tiletrace_draco PROPERTIES IMPORTED_LOCATION ${DRACO_LIBRARY}
                      INTERFACE_INCLUDE_DIRECTORIES ${DRACO_INCLUDE_DIR})

# Static, so that it adds nothing to the start-up time.
find_library(UTF8PROC_LIBRARY libutf8proc.a REQUIRED)

set(TILETRACE_LIBRARIES
    Threads::Threads TBB::tbb fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
    pugixml::pugixml meshoptimizer::meshoptimizer PkgConfig::tinyobjloader
    PkgConfig::codecs tiletrace_draco ${UTF8PROC_LIBRARY})
