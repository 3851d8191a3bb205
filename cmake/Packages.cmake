# CPack's .deb and tarball. Two components are for packages only: `notices` for both, and `bundle`
# for the tarball.
set(notice_directory ${CMAKE_INSTALL_DOCDIR}/third-party)

# Third-party code that is compiled into the program.
foreach(package libcli11-dev libstb-dev libutf8proc-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright RENAME ${package}.txt
          DESTINATION ${notice_directory} COMPONENT notices EXCLUDE_FROM_ALL)
endforeach()
if(TARGET tiletrace_cuda)
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
  file(GLOB cuda_notices ${toolkit}/EULA.txt /usr/share/doc/cuda-cudart-*/copyright
       ${toolkit}/dist-info/nvidia_cuda_runtime-*/licenses/License.txt)
  list(POP_FRONT cuda_notices cuda_notice)
  set(TILETRACE_CUDA_NOTICE "${cuda_notice}" CACHE FILEPATH "The CUDA runtime's license text")
  if(NOT TILETRACE_CUDA_NOTICE)
    install(CODE "message(FATAL_ERROR \"Set TILETRACE_CUDA_NOTICE to the CUDA license's file\")"
            COMPONENT notices EXCLUDE_FROM_ALL)
  endif()
  install(FILES ${TILETRACE_CUDA_NOTICE} RENAME cuda-runtime.txt DESTINATION ${notice_directory}
          COMPONENT notices EXCLUDE_FROM_ALL)
endif()

install(CODE "
  set(programs \"$<TARGET_FILE:tiletrace>\" \"$<TARGET_FILE:tiletrace_import>\")
  set(modules \"$<TARGET_FILE:tiletrace_codecs>\")
  set(bundle_directory \"\${CMAKE_INSTALL_PREFIX}/${bundle_directory}\")
  set(notice_directory \"\${CMAKE_INSTALL_PREFIX}/${notice_directory}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake\")"
  COMPONENT bundle EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME tiletrace-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_VENDOR tiletrace)
set(CPACK_PACKAGE_CONTACT tiletrace)
set(CPACK_PACKAGE_DESCRIPTION "Renders scene files to images, on a CUDA GPU or on the CPU.")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageComponents.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_TILETRACE_BUILD ${PROJECT_BINARY_DIR})
include(CPack)
