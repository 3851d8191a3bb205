# CPack reads this once for each kind of package.
set(components main notices)
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  list(APPEND components bundle)
endif()
set(CPACK_INSTALL_CMAKE_PROJECTS "")
foreach(component ${components})
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_TILETRACE_BUILD} tiletrace ${component} /)
endforeach()
