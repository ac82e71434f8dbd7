if(PUNCTUATE_COLONY)
  add_test(NAME Install.WorksFromAMovedPrefix
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prefix_test.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
endif()
