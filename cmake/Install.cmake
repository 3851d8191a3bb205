# Installation rules.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

# Only the tarball has this directory. Unlike a RUNPATH, an RPATH also applies to transitive dependencies.
set(bundle_directory ${CMAKE_INSTALL_LIBDIR}/tiletrace)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
           OUTPUT_VARIABLE libraries_from_command)
set_property(TARGET tiletrace PROPERTY INSTALL_RPATH $ORIGIN/${libraries_from_command}/tiletrace)
set_property(TARGET tiletrace_library PROPERTY INSTALL_RPATH $ORIGIN/tiletrace)
set_property(TARGET ${libexec_targets}
             PROPERTY INSTALL_RPATH $ORIGIN/../../${CMAKE_INSTALL_BINDIR}/${libraries_from_command}/tiletrace)
foreach(target tiletrace tiletrace_library ${libexec_targets})
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  # Otherwise CMake pads the build RPATH with empty entries, which mean the current directory.
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                             INSTALL_RPATH_USE_LINK_PATH ON)
endforeach()

install(TARGETS tiletrace)
install(TARGETS ${libexec_targets} DESTINATION ${libexec_directory})
install(TARGETS tiletrace_library EXPORT tiletrace FILE_SET HEADERS)

set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/tiletrace)
install(EXPORT tiletrace NAMESPACE tiletrace:: FILE tiletrace-config.cmake
        DESTINATION ${config_directory})
write_basic_package_version_file(tiletrace-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tiletrace-config-version.cmake DESTINATION ${config_directory})

# The command looks for its scenes at ../share, regardless of CMAKE_INSTALL_DATADIR.
install(DIRECTORY scenes DESTINATION share/tiletrace)
file(GLOB slurm_scripts CONFIGURE_DEPENDS tools/*.sbatch)
install(PROGRAMS ${slurm_scripts} DESTINATION share/tiletrace/slurm)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md TYPE DOC OPTIONAL)

add_custom_command(OUTPUT tiletrace.1 tiletrace.bash DEPENDS tiletrace VERBATIM
                   COMMAND tiletrace manual > tiletrace.1
                   COMMAND tiletrace completion > tiletrace.bash)
add_custom_target(tiletrace_help ALL DEPENDS tiletrace.1 tiletrace.bash)
install(FILES ${PROJECT_BINARY_DIR}/tiletrace.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/tiletrace.bash RENAME tiletrace
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
