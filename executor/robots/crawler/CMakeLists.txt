find_package(PkgConfig REQUIRED)
pkg_check_modules(evdev REQUIRED IMPORTED_TARGET libevdev)

punctuate_library(crawler_robot
  SOURCES camera_odometer.cc crawler_robot.cc mouse.cc performance.cc relocation.cc servo_board.cc
  DEPS crawler_rules rig_proto robot_parts serial_port PkgConfig::evdev)
