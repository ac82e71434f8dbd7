find_package(hwy CONFIG REQUIRED)

punctuate_protos(box_push_proto FILES box_push DEPS experiment_proto)
punctuate_embed(sketch.ino)

punctuate_library(box_push_kernel SOURCES arena.cc kernel.cc lane_pool.cc DEPS hwy::hwy)
target_compile_options(box_push_kernel PRIVATE -fno-math-errno)
# Highway includes kernel.cc again for each instruction set.
set_target_properties(box_push_kernel PROPERTIES UNITY_BUILD OFF)

punctuate_library(box_push
  SOURCES episode.cc gaps.cc options.cc pilot.cc simulated_robot.cc
          simulator.cc sketch.cc task.cc views.cc
          motion_fit.cc sighting.cc sonar_fit.cc trace_evidence.cc
  DEPS Eigen3::Eigen box_push_kernel box_push_proto core_model core_task)

if(PUNCTUATE_COLONY)
  find_package(box2d CONFIG REQUIRED)
  target_sources(box_push PRIVATE rigid_arena.cc rigid_simulator.cc)
  target_link_libraries(box_push PUBLIC box2d::box2d)
else()
  target_compile_definitions(box_push PUBLIC PUNCTUATE_NO_BOX2D)
endif()
