# docs/configuration.md is written by `cmake --build build --target update-docs`, and a test keeps
# it current.
punctuate_program(config-reference SOURCES config_reference.cc DEPS test_support)
set_target_properties(config-reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/punctuate/v1/*.proto
     ${PROJECT_SOURCE_DIR}/colony/*.proto ${PROJECT_SOURCE_DIR}/tasks/*/*.proto)
add_custom_command(OUTPUT configuration.md DEPENDS config-reference ${protos}
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/proto -I${PROJECT_SOURCE_DIR} --include_imports
          --include_source_info -o schema.bin ${protos}
  COMMAND config-reference schema.bin Experiment Study Rig CameraConfig ColonyConfig > configuration.md)
add_custom_target(config-page ALL DEPENDS configuration.md)

set(pages ${CMAKE_CURRENT_BINARY_DIR}/configuration.md ${PROJECT_SOURCE_DIR}/docs/configuration.md)
add_custom_target(update-docs DEPENDS config-page COMMAND ${CMAKE_COMMAND} -E copy ${pages})
add_test(NAME Docs.ConfigurationPageIsCurrent COMMAND diff ${pages})
add_test(NAME Docs.LinksLeadSomewhere COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/check_links.py)
