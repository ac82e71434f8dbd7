add_subdirectory(render)
punctuate_library(pseudo_port SOURCES pseudo_port.cc DEPS core)
if(NOT PUNCTUATE_COLONY)
  return()
endif()

# simavr is under the GPL, so nothing outside tests/ may link the colony.
find_package(PkgConfig REQUIRED)
pkg_check_modules(simavr REQUIRED IMPORTED_TARGET simavr)

punctuate_library(colony
  SOURCES camera_feed.cc colony.cc devices.cc emulated_rig.cc microcontroller.cc serial_line.cc
  DEPS box_push colony_proto core_clock overhead_renderer pseudo_port rig_proto PkgConfig::simavr)
add_dependencies(colony firmware)

add_subdirectory(lab)

punctuate_program(punctuate-colony SOURCES main.cc DEPS colony_lab core_program)
add_dependencies(punctuate-colony punctuate-camera punctuate-executor)
