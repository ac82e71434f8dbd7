# Each folder is a task, and makes a library of its own name.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/.*" "")
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
punctuate_library(tasks SOURCES tasks.cc DEPS ${folders})
