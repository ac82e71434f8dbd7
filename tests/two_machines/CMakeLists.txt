punctuate_test(two_machines_test
  SOURCES access_test.cc keys_test.cc mutual_tls_test.cc namespaces_test.cc
  DEPS learner_proto overhead_renderer
  PROGRAMS punctuate punctuate-camera punctuate-executor)
if(PUNCTUATE_COLONY)
  add_dependencies(two_machines_test punctuate-colony)
endif()
