file(GLOB sources CONFIGURE_DEPENDS *.cc)
punctuate_library(search SOURCES ${sources} DEPS core experiment_proto run_proto state_proto)
