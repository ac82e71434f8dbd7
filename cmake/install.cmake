# Each component is one Debian package. The layout under the prefix is fixed, because programs find
# their data, and each other, relative to themselves.
set(data share/punctuate)

# The build folder has that layout too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${data})
file(CREATE_LINK ../../firmware ${PROJECT_BINARY_DIR}/${data}/firmware SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/${data}/examples SYMBOLIC)

function(punctuate_install component program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "SCRIPT;UNIT" "")
  # Libraries from outside the system's folders, as in a conda environment, must still be found.
  set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${program} DESTINATION bin COMPONENT ${component})
  install(FILES deploy/completion.bash RENAME ${program}
          DESTINATION share/bash-completion/completions COMPONENT ${component})
  if(arg_SCRIPT)
    configure_file(deploy/bin/${arg_SCRIPT} bin/${arg_SCRIPT} COPYONLY)
    install(PROGRAMS deploy/bin/${arg_SCRIPT} DESTINATION bin COMPONENT ${component})
  endif()
  if(arg_UNIT)
    set(unit lib/systemd/system/${arg_UNIT}.service)
    install(FILES deploy/systemd/${arg_UNIT}.service DESTINATION lib/systemd/system
            COMPONENT ${component})
    install(FILES deploy/systemd/confinement.conf DESTINATION ${unit}.d COMPONENT ${component})
  endif()
endfunction()

punctuate_install(learner punctuate SCRIPT punctuate-keep-learning UNIT punctuate-learner@)
punctuate_install(executor punctuate-executor SCRIPT punctuate-flash UNIT punctuate-executor)
punctuate_install(camera punctuate-camera UNIT punctuate-camera)
if(TARGET punctuate-colony)
  punctuate_install(colony punctuate-colony SCRIPT punctuate-virtual-lab)
endif()

install(DIRECTORY ${PROJECT_BINARY_DIR}/firmware DESTINATION ${data} COMPONENT executor
        FILES_MATCHING PATTERN *.hex)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME common)
install(DIRECTORY examples proto DESTINATION ${data}
        FILES_MATCHING PATTERN *.yaml PATTERN *.xml PATTERN *.proto)
install(PROGRAMS examples/gym/pendulum.sh DESTINATION ${data}/examples/gym)
install(DIRECTORY docs DESTINATION share/doc/punctuate)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/punctuate)
install(FILES deploy/systemd/sysusers.conf RENAME punctuate.conf DESTINATION lib/sysusers.d)
install(FILES deploy/udev/70-punctuate.rules DESTINATION lib/udev/rules.d)
# The manual links to these.
install(CODE "
  foreach(folder examples proto)
    file(CREATE_LINK ../../punctuate/\${folder}
         \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/doc/punctuate/\${folder}\" SYMBOLIC)
  endforeach()")
