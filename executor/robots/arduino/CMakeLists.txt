if(PUNCTUATE_COLONY)
  add_subdirectory(firmware)
endif()
add_subdirectory(link)

punctuate_library(arduino_robot
  SOURCES arduino_robot.cc devices.cc help.cc moves.cc referee.cc steering.cc
          bring_up/bring_up.cc bring_up/clear_spot.cc bring_up/config_edit.cc bring_up/consent.cc
          bring_up/findings.cc bring_up/latency.cc bring_up/sonars.cc bring_up/timed_move.cc
          bring_up/wheels.cc
          reset/journey.cc reset/motion.cc reset/push.cc reset/reset.cc reset/route.cc
  DEPS arduino_link box_push camera_config_proto rig_proto robot_parts)
