add_subdirectory(search)
add_subdirectory(transfer)
punctuate_library(learner
  SOURCES conformance/conformance.cc conformance/examinee.cc contract.cc executor_client.cc
          lab.cc remote_world.cc robot_pool.cc run_file.cc runner.cc service.cc
  DEPS transfer tasks core_database core_program core_rpc executor_proto learner_proto)
add_subdirectory(study)
add_subdirectory(report)
add_subdirectory(commands)
