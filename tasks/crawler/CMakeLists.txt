# MuJoCo's own CMake file would bring in OpenGL and Qhull's headers, which nothing here uses.
find_library(MUJOCO_LIBRARY mujoco REQUIRED)

# What the hardware shares with the simulations.
punctuate_library(crawler_rules
  SOURCES episode.cc interpreter.cc stuck.cc
  DEPS core experiment_proto)

punctuate_library(crawler
  SOURCES body.cc gaps.cc mjcf.cc model.cc physics.cc play.cc random_body.cc simulated_robot.cc
          task.cc
  DEPS crawler_rules ${MUJOCO_LIBRARY} TBB::tbb)
