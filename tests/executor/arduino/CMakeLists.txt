punctuate_library(reset_trials SOURCES reset_trials.cc DEPS arduino_robot)
punctuate_program(reset_benchmark SOURCES reset_benchmark.cc DEPS reset_trials tasks)
punctuate_program(pushing_benchmark SOURCES pushing_benchmark.cc DEPS arduino_robot test_support)
set_target_properties(pushing_benchmark reset_benchmark PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

punctuate_test(arduino_robot_test
  SOURCES bring_up_test.cc config_edit_test.cc help_test.cc referee_test.cc reset_test.cc robot_test.cc
  DEPS colony_testbed reset_trials
  PROGRAMS punctuate punctuate-camera punctuate-colony punctuate-executor)
