find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# punctuate_test(name SOURCES ... DEPS ... [PROGRAMS programs that the tests start])
function(punctuate_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS;PROGRAMS")
  punctuate_program(${name} SOURCES ${arg_SOURCES} DEPS ${arg_DEPS} test_support GTest::gmock_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Optimising the tests themselves would double the time that they take to build.
  target_compile_options(${name} PRIVATE -O0)
  if(arg_PROGRAMS)
    add_dependencies(${name} ${arg_PROGRAMS})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

add_subdirectory(support)
add_subdirectory(docs)
add_subdirectory(install)
add_test(NAME Layout.IsEnforced
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layout/layout_test.sh ${CMAKE_COMMAND})

punctuate_test(unit_tests
  SOURCES core/config_test.cc core/database_test.cc core/policy_test.cc core/values_test.cc
          executor/journal_test.cc
          learner/adaptive_test.cc learner/robot_pool_test.cc learner/references_test.cc
          tasks/box_push_model_test.cc tasks/box_push_network_test.cc tasks/box_push_rules_test.cc
          tasks/box_push_worlds_test.cc
          tasks/task_contract_test.cc tasks/world_contract_test.cc
  DEPS learner executor rig_proto)
add_subdirectory(learner/strategy)
punctuate_test(outside_tests SOURCES learner/contract_test.cc learner/thinking_time_test.cc
               DEPS learner)
punctuate_test(study_tests
  SOURCES learner/study_figures_test.cc end_to_end/study_test.cc
  DEPS study
  PROGRAMS punctuate)
punctuate_test(learner_end_to_end_tests
  SOURCES end_to_end/bad_input_test.cc end_to_end/crash_test.cc end_to_end/learn_test.cc
          end_to_end/references_test.cc end_to_end/services_test.cc
  DEPS learner
  PROGRAMS punctuate punctuate-executor)
add_subdirectory(camera_service)
add_subdirectory(benchmarks/camera)
add_subdirectory(benchmarks/rough)
if(PUNCTUATE_COLONY)
  add_subdirectory(colony)
  add_subdirectory(benchmarks/model)
  add_subdirectory(executor/arduino)
  add_subdirectory(executor/arduino_link)
endif()
add_subdirectory(two_machines)
add_subdirectory(python)
add_subdirectory(faults)
if(PUNCTUATE_PEERS)
  add_subdirectory(benchmarks/outside)
endif()
add_subdirectory(fit)
add_subdirectory(fuzz)
add_subdirectory(crawler)
add_subdirectory(report)
