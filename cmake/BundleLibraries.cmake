# Copies the shared libraries that `programs` and `modules` need to `bundle_directory`, and their
# Debian packages' license notices to `notice_directory`. The C library has to be the system's own.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${modules}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")

foreach(library ${libraries})
  file(REAL_PATH ${library} real_file)
  cmake_path(GET library FILENAME name)
  file(INSTALL ${real_file} DESTINATION ${bundle_directory} RENAME ${name})

  # By name alone, since dpkg may know /usr/lib as /lib.
  cmake_path(GET real_file FILENAME real_name)
  execute_process(COMMAND dpkg-query --search *-linux-gnu/${real_name}
                  OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  file(INSTALL /usr/share/doc/${package}/copyright DESTINATION ${notice_directory}
       RENAME ${package}.txt)
endforeach()

# The notices refer to these.
file(INSTALL /usr/share/common-licenses DESTINATION ${notice_directory})
